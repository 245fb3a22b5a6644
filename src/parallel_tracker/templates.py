"""The initial and the online template, and the PSH gate between them (section 3.3)."""

from __future__ import annotations

from dataclasses import dataclass

from parallel_tracker.box import Box
from parallel_tracker.crops import crop_template
from parallel_tracker.errors import SettingError
from parallel_tracker.frames import Image


@dataclass(frozen=True)
class Gate:
    """The defaults are the paper's."""

    interval: int = 200
    """Frames between updates; 0 for none."""
    threshold: float = 0.5
    """The score that a crop must exceed."""

    def __post_init__(self) -> None:
        if not (self.interval >= 0 and float(self.interval).is_integer()):
            raise SettingError(
                f"template_update_interval must be a whole number, 0 or more, not {self.interval}"
            )
        if not 0 <= self.threshold <= 1:
            raise SettingError(
                f"template_update_threshold must be from 0 to 1, not {self.threshold}"
            )


class Templates:
    def __init__(self, frame: Image, box: Box, gate: Gate) -> None:
        self.first = self.online = crop_template(frame, box)
        self._gate = gate
        self._frames = 0
        # A window that finds nothing better than the threshold reverts to the first template.
        self._best, self._best_score = self.first, gate.threshold

    def offer(self, frame: Image, box: Box, score: float) -> None:
        """Keep this crop if it is the best so far in the current window of frames."""
        if self._gate.interval and score > self._best_score:
            self._best, self._best_score = crop_template(frame, box), score

    def advance(self) -> bool:
        """Count a frame, and return whether the online template changed."""
        self._frames += 1
        if self._frames != self._gate.interval:
            return False
        previous, self.online = self.online, self._best
        self._frames, self._best, self._best_score = 0, self.first, self._gate.threshold
        return self.online is not previous
