"""/tracker/ground, and the program `ground_publisher`."""
