"""The tracker as a MAVLink camera, which a ground station drives and which points a gimbal."""
