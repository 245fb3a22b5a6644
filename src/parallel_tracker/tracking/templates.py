"""The initial and the online template, and the PSH gate between them (section 3.3)."""

from __future__ import annotations

from dataclasses import dataclass

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Picture
from parallel_tracker.errors import SettingError
from parallel_tracker.model.crops import crop_template

# Often enough to keep up with a turn or a wingbeat. Each costs a pass of the template side.
RECENT_INTERVAL_S = 0.45
RECENT_CONFIDENCE = 0.35


@dataclass(frozen=True)
class Gate:
    """The defaults are the paper's."""

    interval: int = 200
    """Frames between updates; 0 for none."""
    threshold: float = 0.5
    """The score that a crop must exceed. 0 turns the gate off: the newest crop is installed."""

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
    def __init__(self, frame: Picture, box: Box, gate: Gate) -> None:
        self.first = self.online = crop_template(frame, box)
        self.latest = self.first
        """The online template, or a recent look at the target if there has been one since."""
        self.gate = gate
        self._frames = 0
        self._latest_age_s = 0.0
        # A window that finds nothing better than the threshold reverts to the first template.
        self._best, self._best_score = self.first, gate.threshold

    def offer(self, frame: Picture, box: Box, score: float) -> None:
        """Keep this crop if it is the best so far in the current window of frames."""
        if self.gate.interval and (score > self._best_score or not self.gate.threshold):
            self._best, self._best_score = crop_template(frame, box), score

    def remember(self, frame: Picture, box: Box, score: float) -> None:
        """Make this crop the latest template, if it is sure and one is due."""
        if self._latest_age_s >= RECENT_INTERVAL_S and score >= RECENT_CONFIDENCE:
            self.latest, self._latest_age_s = crop_template(frame, box), 0.0

    def advance(self, period: float) -> None:
        """Count a frame that took `period` seconds."""
        self._latest_age_s += period
        self._frames += 1
        if 0 < self.gate.interval <= self._frames:
            self.online = self.latest = self._best
            self._frames, self._best, self._best_score = 0, self.first, self.gate.threshold
