"""The tracking loop: one frame through any number of tracks that share a network."""

from __future__ import annotations

from collections.abc import Collection

from parallel_tracker.errors import EngineError
from parallel_tracker.model.network import Network
from parallel_tracker.result import State
from parallel_tracker.tracking.identity import Match
from parallel_tracker.tracking.rules import Rules
from parallel_tracker.tracking.scene import Scene
from parallel_tracker.tracking.track import Track

# Two boxes that overlap by more than this IoU are on one object.
SAME_OBJECT_IOU = 0.5


def step(
    tracks: Collection[Track], scene: Scene, stamp: float | None, network: Network, rules: Rules
) -> None:
    """Bring each track's `result` up to this frame.

    If the engine fails, the frame counts as one without the targets, and the error is raised.
    """
    for track in tracks:
        track.begin_frame(scene, stamp)
    try:
        matches = {track: track.propose(scene, network, rules) for track in tracks}
    except EngineError:
        for track in tracks:
            track.templates.forget_memories()
            track.settle(scene, None, rules)
        raise
    taken: list[Match] = []
    for track in sorted(tracks, key=lambda each: _claim(each, matches[each]), reverse=True):
        match = matches[track]
        if match and any(match.box.overlap(each.box) > SAME_OBJECT_IOU for each in taken):
            match = None
        if track.settle(scene, match, rules).state is State.TRACKING and match:
            taken.append(match)


def _claim(track: Track, match: Match | None) -> tuple[bool, float]:
    """An object goes to a track that has followed it without a break, and then to the surest."""
    return track.machine.state is State.TRACKING, match.confidence if match else 0.0
