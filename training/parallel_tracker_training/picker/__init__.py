"""The small network behind `Tracker.select`, and its training."""
