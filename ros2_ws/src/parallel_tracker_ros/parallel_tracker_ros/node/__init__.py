"""The tracker node, which connects `parallel_tracker.live` to topics and services."""
