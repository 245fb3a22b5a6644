"""Object tracking with ParallelTracker. Needs neither ROS nor PyTorch."""

from parallel_tracker.box import Box
from parallel_tracker.errors import TrackerError
from parallel_tracker.result import Result, State
from parallel_tracker.tracker import MultiTracker, Tracker

__all__ = ["Box", "MultiTracker", "Result", "State", "Tracker", "TrackerError"]
