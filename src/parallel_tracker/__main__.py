"""`python -m parallel_tracker` is `parallel-tracker`."""

from parallel_tracker.tools.cli.main import main

main()
