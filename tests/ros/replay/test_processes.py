import os
import subprocess
import sys

import pytest

from parallel_tracker_ros.replay import processes

# It may draw only one domain, and knows nothing of the domain that its parent is in.
OTHER_PROGRAM = """
import os
from parallel_tracker_ros.replay import processes
processes.PRIVATE_DOMAINS = [os.environ.pop("ROS_DOMAIN_ID")]
processes.isolate_ros()
"""


def test_no_other_program_gets_a_domain_that_is_claimed() -> None:
    other = subprocess.run([sys.executable, "-c", OTHER_PROGRAM], capture_output=True, text=True)
    assert "private ROS domains" in other.stderr


def test_a_new_claim_frees_the_one_before(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(os, "environ", {})
    for _ in range(2 * len(processes.PRIVATE_DOMAINS)):
        before = os.environ.get("ROS_DOMAIN_ID")
        processes.isolate_ros()
        assert os.environ["ROS_DOMAIN_ID"] != before
