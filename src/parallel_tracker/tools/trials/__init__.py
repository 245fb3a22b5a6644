"""Trials of what goes wrong in flight, staged on any labelled footage."""
