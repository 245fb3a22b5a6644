"""Programs that connect the tracker to an operator, an autopilot and the ground."""
