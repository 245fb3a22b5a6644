"""Data folders, each recognised by its layout and read as it was published."""

from pathlib import Path
from typing import NamedTuple

from parallel_tracker.errors import SourceError
from parallel_tracker.tools.evaluation.box_files import read_boxes
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.layouts import (
    GOT10K_COVER,
    GROUND_TRUTH,
    LASOT_FLAGS,
    lasot_sequences,
    read_sequences,
    sequence_folders,
)
from parallel_tracker_training.data.clips import Clip, clip_of_images, clip_of_sequence
from parallel_tracker_training.data.figures import Figure, read_figures
from parallel_tracker_training.data.kept_back import KeptBack, keep_back
from parallel_tracker_training.data.stills import StillObject, read_stills

COCO_ANNOTATIONS = "annotations/instances_train2017.json"
LASOT_TRAINING_SET = "training_set.txt"


class Sets(NamedTuple):
    """The data sets in one folder, by kind."""

    clips: list[list[Clip]]
    stills: list[list[StillObject]]
    figures: list[list[Figure]]
    kept_back: tuple[KeptBack, ...] = ()


def read_sets(root: Path, kept_back_share: float = 0.0) -> Sets:
    """What `root` holds, less a share of a user's clips. Of a published set, the training split."""
    if not root.is_dir():
        raise SourceError(f"training data {root} is not a folder")
    if (root / COCO_ANNOTATIONS).is_file():
        return Sets([], [read_stills(root / COCO_ANNOTATIONS, root / "train2017")], [])
    for read in (_got10k, _lasot, _trackingnet):
        if clips := read(root):
            return Sets([clips], [], [])
    stills = [
        read_stills(path, path.with_name("images"))
        for path in sorted(root.glob("stills/*/annotations.json"))
    ]
    sequences = [
        sequence
        for folder in (root, root / "sequences")
        if folder.is_dir()
        for sequence in sequence_folders(folder)
    ]
    figures = [read_figures(each) for each in sorted(root.glob("views/*")) if each.is_dir()]
    if not sequences and not stills and not figures:
        raise SourceError(
            f"no training data in {root}: expected NAME/{GROUND_TRUTH}, sequences/NAME/"
            f"{GROUND_TRUTH}, stills/NAME/annotations.json, views/NAME/, COCO, GOT-10k, LaSOT or "
            "TrackingNet"
        )
    training, kept = keep_back(sequences, kept_back_share)
    return Sets([list(map(clip_of_sequence, training))], stills, figures, tuple(kept))


def _got10k(root: Path) -> list[Clip]:
    """`train/NAME/`, or the same folders directly in `root`."""
    covers = sorted([*root.glob(f"train/*/{GOT10K_COVER}"), *root.glob(f"*/{GOT10K_COVER}")])
    return [_clip(each) for cover in covers for each in read_sequences(cover.parent)]


def _lasot(root: Path) -> list[Clip]:
    """`CLASS/CLASS-N/img/`. Its test sequences lie among the others, so the list is needed."""
    if not any(root.glob(f"*/*/{LASOT_FLAGS[0]}")):
        return []
    if not (root / LASOT_TRAINING_SET).is_file():
        raise SourceError(
            f"LaSOT in {root} lacks {LASOT_TRAINING_SET}, which keeps its test sequences out of "
            "training: put the list from LaSOT's site there"
        )
    return [_clip(each) for each in lasot_sequences(root, LASOT_TRAINING_SET)]


def _clip(sequence: Sequence) -> Clip:
    hidden = False if sequence.hidden is None else sequence.hidden
    return clip_of_images(sequence.place, sequence.boxes, hidden)


def _trackingnet(root: Path) -> list[Clip]:
    """`TRAIN_N/anno/NAME.txt` and `TRAIN_N/frames/NAME/`, for whichever chunks are there."""
    clips = []
    for labels in sorted(root.glob("TRAIN_*/anno/[!.]*.txt")):
        frames = labels.parents[1] / "frames" / labels.stem
        if not frames.is_dir():
            raise SourceError(f"{frames} is missing: unpack TrackingNet's zips into frames/")
        clips.append(clip_of_images(frames, read_boxes(labels)))
    return clips
