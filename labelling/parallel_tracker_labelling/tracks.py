"""What the user says about a target, and the labels that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from parallel_tracker.box import Box, parse_target, visible_target
from parallel_tracker.errors import BoxError, SettingError


class Prompt(NamedTuple):
    """Where the target is in one frame of the clip, counted from 0."""

    frame: int
    place: tuple[float, ...]
    """A box's x, y, width and height, or a click's x and y."""

    @property
    def is_click(self) -> bool:
        return len(self.place) == 2

    def check_inside(self, width: int, height: int) -> None:
        if not self.is_click:
            visible_target(self.place, width, height)
        elif not (0 <= self.place[0] < width and 0 <= self.place[1] < height):
            raise BoxError(
                "click {:g},{:g} is outside the {}x{} image".format(*self.place, width, height)
            )


@dataclass
class Stretch:
    """The labels from one prompt up to the next, or to the clip's end."""

    prompt: Prompt
    boxes: list[Box | None] = field(default_factory=list)
    """One for each frame labelled so far, and None where the target was not seen."""
    fault: str | None = None
    """Why the stretch failed its checks. Empty if it passed, and None until it is checked."""

    @property
    def seen(self) -> dict[int, Box]:
        """The boxes by their frame in the clip."""
        return {frame: box for frame, box in enumerate(self.boxes, self.prompt.frame) if box}


Track = list[Stretch]


def boxes_of(track: Track) -> list[Box | None]:
    return [box for stretch in track for box in stretch.boxes]


def fault_of(track: Track) -> str:
    """Why the track is dropped, or nothing if it is kept."""
    return next(filter(None, (stretch.fault for stretch in track)), "")


def parse_prompts(boxes: Sequence[str], clicks: Sequence[str]) -> list[Prompt]:
    """The values of `--box` and `--click`, in the order of their frames."""
    prompts = [Prompt(frame, parse_target(text)) for frame, text in map(_split_frame, boxes)]
    prompts += [Prompt(frame, _parse_click(text)) for frame, text in map(_split_frame, clicks)]
    frames = sorted(prompt.frame for prompt in prompts)
    if frames and frames[0]:
        raise SettingError("frame 0 needs a box or a click; --start begins the clip later")
    if len(set(frames)) < len(frames):
        raise SettingError(
            "a frame takes one box or click: write a later one as FRAME:X,Y,W,H, "
            "or give a second target its own --output"
        )
    return sorted(prompts)


def _split_frame(text: str) -> tuple[int, str]:
    frame, colon, place = text.rpartition(":")
    if colon and not frame.strip().isdecimal():
        raise SettingError(f"{text!r} must start with a frame's number, counted from 0")
    return int(frame or 0), place


def _parse_click(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise BoxError(f"a click is two numbers X,Y, not {text!r}") from None
    return x, y
