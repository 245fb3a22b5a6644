"""The tracker's time by interface, engine, camera, target and state."""
