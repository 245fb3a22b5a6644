"""From a line of sight and a pose to the target's place and velocity on level ground."""
