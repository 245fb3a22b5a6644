# What the tracker found in one image.

uint8 IDLE=0      # There is no target. The box is zero.
uint8 TRACKING=1  # The target is seen.
uint8 COASTING=2  # The target is briefly unseen. The box is a prediction.
uint8 LOST=3      # The box is only the last known place. The tracker is searching.

std_msgs/Header header  # The image's header.
uint8 state
uint32 track_id         # Counts accepted targets from 1. Zero when IDLE.

# Top-left corner and size, in pixels. The box may reach past the image's edge.
float64 x
float64 y
float64 width
float64 height

float64 confidence  # 0 to 1.
uint32 image_width
uint32 image_height
