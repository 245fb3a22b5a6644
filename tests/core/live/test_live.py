import numpy as np
import pytest

from parallel_tracker import Box, Tracker
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import BoxError
from parallel_tracker.live.clicks import Clicks
from parallel_tracker.live.faults import Faults
from parallel_tracker.live.feed import FeedWatch
from parallel_tracker.live.follower import Follower
from parallel_tracker.live.history import MAX_BYTES, MAX_OFFSET_NS, SPAN_NS, History
from parallel_tracker.live.mailbox import Mailbox
from parallel_tracker.live.meter import Meter
from parallel_tracker.tools.generated.flight import GeneratedFlight


def test_the_newest_item_wins() -> None:
    mailbox: Mailbox[int] = Mailbox()
    for item in range(5):
        mailbox.put(item)
    assert (mailbox.take(), mailbox.take(0)) == (4, None)
    mailbox.put(5)
    mailbox.close()
    assert mailbox.take() is None


@pytest.mark.parametrize("shape", [(48, 64, 3), (720, 1280, 3), (1080, 1920, 3), (2160, 3840, 3)])
def test_history_gives_a_near_frame_of_two_seconds_within_its_memory(
    shape: tuple[int, ...],
) -> None:
    history, image = History(), np.broadcast_to(np.uint8(0), shape)
    rng, refusals = np.random.default_rng(0), 0
    for stamp_ns in 10**10 + rng.integers(5e6, 4e7, 400).cumsum():
        history.add(Frame(image, stamp_ns))
        drawn_ns = max(stamp_ns - rng.integers(SPAN_NS), 10**10)
        try:
            kept = history.since(drawn_ns)
        except BoxError:
            refusals += 1
            continue
        assert kept[-1].stamp_ns == stamp_ns
        assert abs(kept[0].stamp_ns - drawn_ns) <= MAX_OFFSET_NS
        assert len(kept) * image.nbytes <= MAX_BYTES
    assert refusals == 0 or shape[0] == 2160


def test_a_stamp_from_before_the_frames_kept_is_refused(frames: list[Frame]) -> None:
    history = History()
    for stamp_ns in (10**10, 11 * 10**9, 11 * 10**9):
        history.add(frames[0]._replace(stamp_ns=stamp_ns))
    assert len(history.since(10**10)) == 2
    with pytest.raises(BoxError, match=r"nearest frame kept is 0\.9 s"):
        history.since(91 * 10**8)


def test_a_box_on_an_older_frame_catches_up(frames: list[Frame], flight: GeneratedFlight) -> None:
    follower = Follower(Tracker())
    assert {follower.process(frame) for frame in frames[:-1]} == {(0, None)}
    assert follower.set_target(flight.box(3), frames[3].stamp_ns).track_id == 1
    *_, (_, expected) = Tracker().follow(frames[3:], flight.box(3))
    assert follower.process(frames[-1]) == (1, expected)


def test_a_box_on_a_smaller_picture_is_scaled(frames: list[Frame], box: Box) -> None:
    follower = Follower(Tracker())
    follower.process(frames[0])
    follower.set_target(box.scaled(0.5), drawn_on=(320, 180))
    *_, (_, expected) = Tracker().follow(frames[:2], box)
    assert follower.process(frames[1]) == (1, expected)


def test_refusals_keep_the_target_and_ids_keep_counting(frames: list[Frame], box: Box) -> None:
    follower = Follower(Tracker())
    with pytest.raises(BoxError, match="no image has arrived"):
        follower.set_target(box)
    late = frames[0]._replace(stamp_ns=10**10)
    follower.start_on(late, box)
    assert follower.process(late)[1].box == pytest.approx(box)
    for changes, cause in (
        ({"stamp_ns": 10**9}, "9.0 s old"),
        ({"stamp_ns": 2 * 10**10}, "10.0 s after"),
        ({"drawn_on": (320, 0)}, "both"),
        ({"drawn_on": (32, 18)}, "outside"),
    ):
        with pytest.raises(BoxError, match=cause):
            follower.set_target(box, **changes)
    assert follower.process(late)[0] == 1
    follower.clear_target()
    assert follower.process(late) == (0, None)
    assert follower.set_target(box).track_id == 2


def test_two_clicks_make_a_box_unless_the_first_was_long_ago() -> None:
    clicks = Clicks()
    boxes = [clicks.add(*click) for click in [(1, 1, 0), (50, 10, 9), (20, 30, 10), (5, 5, 11)]]
    assert boxes == [None, None, Box(20, 10, 30, 20), None]


def test_a_fault_is_logged_once_whatever_its_numbers(caplog: pytest.LogCaptureFixture) -> None:
    faults = Faults()
    for text in ("short by 3 bytes", "empty", "short by 17.5 bytes"):
        faults.report(text)
    assert caplog.messages == ["short by 3 bytes", "empty"]
    assert [fault.text for fault in faults.since(0)] == ["short by 17.5 bytes", "empty"]


def test_a_feed_is_frozen_only_once_it_has_moved_and_then_in_every_byte() -> None:
    watch, image = FeedWatch(Faults()), np.zeros((90, 120, 3), np.uint8)
    moved = image.copy()
    moved[1, 1, 1] = 1
    shown = [image, image, image, moved, moved, moved, image]
    ages = [watch.check(Frame(each, now), each.tobytes(), now) for now, each in enumerate(shown)]
    assert ages == [0, 0, 0, 0, 1, 2, 0]


def test_the_meter_tells_frames_lost_on_the_way_from_frames_skipped() -> None:
    meter = Meter(0.0)
    for index in range(1, 121):
        now = index / 30
        if index % 5:
            number = meter.arrived(now, int(1e9 * now))
            if number % 2:
                meter.taken(now, number)
                meter.answered(now, 0.004, now + 0.005)
    reading = meter.read(4.0)
    assert reading[:4] == pytest.approx((24, 12, 0.5, 0.2), rel=0.1)
    assert reading.timings_ms["overhead_median_ms"] == pytest.approx(1)
    assert meter.read(9.0)[:4] == (0, 0, 0, 0)
