# What the tracker found in one image, for every target.

std_msgs/Header header  # The image's header.
uint32 primary_id       # The track that the bbox topic follows. Zero: there is none.

TrackedBox[] boxes      # One for each target, oldest first. None of them is IDLE.

# For each box, how often a search has found its target again, after LOST or away from its course.
# A target that was found again is more likely to be a lookalike than one that was never lost.
uint32[] recoveries
