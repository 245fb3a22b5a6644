import numpy as np
import pytest

from parallel_tracker import Box, Tracker
from parallel_tracker.errors import BoxError
from parallel_tracker.frames import Frame
from parallel_tracker.generated.flight import GeneratedFlight
from parallel_tracker.live.follower import Follower
from parallel_tracker.live.history import MAX_BYTES, SPAN_NS, History
from parallel_tracker.live.mailbox import Mailbox


def test_the_newest_item_wins() -> None:
    mailbox: Mailbox[int] = Mailbox()
    for item in range(5):
        mailbox.put(item)
    items = iter(mailbox)
    assert next(items) == 4
    mailbox.close()
    assert list(items) == []


@pytest.mark.parametrize("shape", [(48, 64, 3), (720, 1280, 3), (2160, 3840, 3)])
def test_history_spans_two_seconds_within_its_memory(shape: tuple[int, ...]) -> None:
    history, image = History(), np.broadcast_to(np.uint8(0), shape)
    for stamp_ns in 10**10 + np.random.default_rng(0).integers(5e6, 4e7, 400).cumsum():
        history.add(Frame(image, stamp_ns))
        kept = history.since(stamp_ns - SPAN_NS)
        assert kept[-1].stamp_ns == stamp_ns
        assert (len(kept) - 2) * image.nbytes <= MAX_BYTES
    assert kept[-1].stamp_ns - kept[0].stamp_ns > 0.7 * SPAN_NS


def test_a_box_on_an_older_frame_catches_up(frames: list[Frame], flight: GeneratedFlight) -> None:
    follower = Follower(Tracker())
    assert {follower.process(frame) for frame in frames[:-1]} == {(0, None)}
    assert follower.set_target(flight.box(3), frames[3].stamp_ns) == 1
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
    assert follower.set_target(box) == 2
