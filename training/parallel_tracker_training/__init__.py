"""Training of ParallelTracker in PyTorch."""
