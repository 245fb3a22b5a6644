"""The operator's page for a tracker node."""
