"""The user's settings that say how a track behaves."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from parallel_tracker.errors import SettingError
from parallel_tracker.tracking.modes import DEFAULT_MODE, Parts, parts_of


@dataclass(frozen=True)
class Rules:
    """Checked values of the settings of the same names, which `settings.py` describes."""

    mode: str = DEFAULT_MODE
    # The gate's defaults are the paper's.
    template_update_interval: int = 200
    template_update_threshold: float = 0.5
    return_confidence: float = 0.0
    search_timeout: float = 0.0

    def __post_init__(self) -> None:
        parts_of(self.mode)
        interval = self.template_update_interval
        if not (interval >= 0 and float(interval).is_integer()):
            raise SettingError(
                f"template_update_interval must be a whole number, 0 or more, not {interval}"
            )
        for name in ("template_update_threshold", "return_confidence"):
            if not 0 <= (value := getattr(self, name)) <= 1:
                raise SettingError(f"{name} must be from 0 to 1, not {value}")
        if not self.search_timeout >= 0:
            raise SettingError(f"search_timeout must be 0 or more, not {self.search_timeout}")

    @cached_property
    def parts(self) -> Parts:
        return parts_of(self.mode)
