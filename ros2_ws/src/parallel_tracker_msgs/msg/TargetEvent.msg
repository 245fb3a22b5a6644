# A change to the tracker's targets. A bag that holds these can be replayed with every target.

uint8 SET=0     # A new primary target, in place of the one before.
uint8 ADD=1     # A further target.
uint8 REMOVE=2  # One target is dropped.
uint8 CLEAR=3   # Every target is dropped.

uint8 action
uint32 track_id  # Zero for CLEAR.

# For SET and ADD, the box in the camera's pixels, with the header of the frame that it starts on.
# A target that starts on a frame about two seconds old, or older, is announced a second time
# under the same id once it has caught up, so that a replay can start it there.
# For REMOVE and CLEAR, only the header is set, and it is the newest image's.
Target target
