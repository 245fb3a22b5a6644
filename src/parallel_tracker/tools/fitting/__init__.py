"""Fitting a model's calibration and thresholds to labelled footage."""
