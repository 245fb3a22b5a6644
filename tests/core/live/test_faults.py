import pytest

from parallel_tracker.live.faults import Faults


def test_a_fault_is_logged_once_whatever_its_numbers(caplog: pytest.LogCaptureFixture) -> None:
    faults = Faults()
    for text in ("short by 3 bytes", "empty", "short by 17.5 bytes"):
        faults.report(text)
    assert caplog.messages == ["short by 3 bytes", "empty"]
    assert [fault.text for fault in faults.since(0)] == ["short by 17.5 bytes", "empty"]
