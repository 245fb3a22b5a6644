"""ParallelTracker on ROS 2: message translation around `parallel_tracker`."""

import sys
from importlib.util import find_spec

if find_spec("parallel_tracker") is None:
    sys.exit(
        f"error: {sys.executable} cannot import parallel_tracker: "
        "build this package with `make setup`, so that it runs in the project's environment"
    )
