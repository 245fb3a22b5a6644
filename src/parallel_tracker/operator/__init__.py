"""What connects an operator to the tracker, as far as that needs no ROS."""
