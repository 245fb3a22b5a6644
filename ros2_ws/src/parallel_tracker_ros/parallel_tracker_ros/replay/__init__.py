"""Programs that play a recording through the real node."""
