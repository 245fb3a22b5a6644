"""What another process has used so far, as Linux counts it."""

from __future__ import annotations

import os
from pathlib import Path


def processor_s(pid: int) -> float:
    """User and system time of all its threads. One that has ended answers until it is reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_memory_mb(pid: int) -> float:
    """The most resident memory that a running process has had."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
