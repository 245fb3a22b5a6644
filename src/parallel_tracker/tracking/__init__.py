"""The state of one target, and the rules that move it on from frame to frame."""
