"""The footage that a fine-tune does not train on, so that its export can be judged on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import SourceError
from parallel_tracker.tools.evaluation.box_files import has_target
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.layouts import read_sequences


class KeptBack(NamedTuple):
    """One target's labels from a frame onwards, as a checkpoint records them."""

    labels: str
    first_frame: int

    def load(self) -> Sequence:
        labels = Path(self.labels)
        found = [each for each in read_sequences(labels.parent) if each.labels == labels]
        if not found or len(found[0].boxes) <= self.first_frame:
            raise SourceError(
                f"{labels}, which the fine-tune kept back, is gone or has changed: give "
                "--calibrate with clips that it did not train on"
            )
        whole = found[0]
        return Ending(whole.name, labels, whole.boxes[self.first_frame :], whole.place, whole=whole)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ending(Sequence):
    """The last frames of a sequence."""

    whole: Sequence

    def footage(self) -> list[Path]:
        return self.whole.footage()[-len(self.boxes) :]

    def frames(self) -> Iterator[Frame]:
        return islice(self.whole.frames(), len(self.whole.boxes) - len(self.boxes), None)


def keep_back(sequences: list[Sequence], share: float) -> tuple[list[Sequence], list[KeptBack]]:
    """The sequences to train on, and about `share` of the footage that is left out of them.

    Whole clips are kept back if there are enough, and otherwise the end of each. Targets in the
    same footage stay together, since training on one would show the network the others.
    """
    places = sorted({sequence.place for sequence in sequences})
    count = int(share * len(places))
    whole = {places[(2 * index + 1) * len(places) // (2 * count)] for index in range(count)}
    training, kept = [], []
    for sequence in sequences:
        cut = round((1 - share) * len(sequence.boxes))
        if whole:
            cut = 0 if sequence.place in whole else len(sequence.boxes)
        shown = cut + np.flatnonzero(has_target(sequence.boxes[cut:]))
        # One frame starts the tracker, and it takes another to score it.
        if len(shown) > 1:
            kept.append(KeptBack(str(sequence.labels.absolute()), int(shown[0])))
        if cut:
            boxes = sequence.boxes.copy()
            boxes[cut:] = np.nan
            training.append(replace(sequence, boxes=boxes))
    return training, kept
