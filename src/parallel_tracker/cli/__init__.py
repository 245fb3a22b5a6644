"""The `parallel-tracker` command."""
