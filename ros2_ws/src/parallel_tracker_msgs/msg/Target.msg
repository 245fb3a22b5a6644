# A box around the object to follow.

std_msgs/Header header  # The stamp of the frame it was drawn on. Zero: the newest frame.

# Top-left corner and size, in pixels.
float64 x
float64 y
float64 width
float64 height

# The size of the picture it was drawn on. Zero: the camera's.
uint32 image_width
uint32 image_height
