"""Tracking a live stream, whose frames and targets arrive on other threads."""
