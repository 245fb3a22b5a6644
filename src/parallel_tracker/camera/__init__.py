"""Frames, and what turns a camera's bytes into pixels and a pixel into a direction."""
