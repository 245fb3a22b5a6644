"""The program `mavlink_bridge`."""
