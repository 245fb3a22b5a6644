"""Latency by interface, engine, frame size, target size, state and stage."""
