"""Data sets, each recognised by its layout and read as it was published."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.folder import FOLDER_RATE_HZ, visible_files
from parallel_tracker.tools.evaluation import uav123
from parallel_tracker.tools.evaluation.box_files import read_boxes, read_flags
from parallel_tracker.tools.evaluation.dataset import VIDEO_SUFFIXES, Sequence

GROUND_TRUTH = "groundtruth.txt"
# Footage with several targets has a numbered file for each, in our layout and in OTB's.
NUMBERED_GROUND_TRUTH = "groundtruth.[0-9]*.txt"
LABEL_PATTERNS = (
    GROUND_TRUTH,
    NUMBERED_GROUND_TRUTH,
    "groundtruth_rect.txt",
    "groundtruth_rect.[0-9].txt",
)
# A flag per frame that is 1 where the target cannot be seen.
LASOT_FLAGS = ("full_occlusion.txt", "out_of_view.txt")
GOT10K_ABSENCE = "absence.label"
# How much of the target shows in each frame, from 0 for nothing.
GOT10K_COVER = "cover.label"
# OTB, DTB70 and LaSOT keep the images in the first, and VOT in the second.
IMAGE_FOLDERS = ("img", "color")
LASOT_TESTING_SET = "testing_set.txt"
GOT10K_RATE_HZ = UAV123_SLOW_RATE_HZ = 10
# In these OTB sequences the labels start at this image, and may end before the images do.
OTB_FIRST_IMAGES = {"David": 300, "Diving": 1, "Football1": 1, "Freeman3": 1, "Freeman4": 1}
LASOT_ATTRIBUTES = (
    *("illumination variation", "partial occlusion", "deformation", "motion blur", "camera motion"),
    *("rotation", "background clutter", "viewpoint change", "scale variation", "full occlusion"),
    *("fast motion", "out of view", "low resolution", "aspect ratio change"),
)
# An attribute file holds flags and no names. OTB's and DTB70's both have 11, so those are numbered.
ATTRIBUTES = {len(names): names for names in (uav123.ATTRIBUTES, LASOT_ATTRIBUTES)}


def find_sequences(dataset: Path) -> list[Sequence]:
    if not dataset.is_dir():
        raise SourceError(f"data set {dataset} is not a folder")
    dataset = dataset.absolute()
    if (dataset / "val" / "list.txt").exists():
        dataset /= "val"
    sequences = (
        sequence_folders(dataset)
        or lasot_sequences(dataset, LASOT_TESTING_SET)
        or _annotations(dataset)
    )
    if not sequences:
        raise SourceError(
            f"no labels in {dataset}: expected NAME/{GROUND_TRUTH}, NAME.txt, "
            "or UAV123, LaSOT, OTB, DTB70, VOT or GOT-10k as published"
        )
    return [_with_attributes(each, dataset) for each in sequences]


def sequence_folders(dataset: Path) -> list[Sequence]:
    """The sequence that the folder is, or else those of its subfolders."""
    subfolders = sorted(each for each in dataset.iterdir() if each.is_dir())
    return read_sequences(dataset) or [each for f in subfolders for each in read_sequences(f)]


def lasot_sequences(dataset: Path, split: str) -> list[Sequence]:
    """`CLASS/CLASS-N/`: those that the file `split` lists, or all if there is no such file."""
    folders = sorted(file.parent for file in dataset.glob(f"*/*/{GROUND_TRUTH}"))
    if folders and (dataset / split).exists():
        names = set((dataset / split).read_text(encoding="utf-8-sig").split())
        folders = [folder for folder in folders if folder.name in names]
    return [each for folder in folders for each in read_sequences(folder)]


def read_sequences(folder: Path) -> list[Sequence]:
    """One for each label file in a folder of ours, OTB, DTB70, VOT, LaSOT or GOT-10k."""
    # OTB's Human4 has a second file that is empty.
    files = [f for each in LABEL_PATTERNS for f in sorted(folder.glob(each)) if f.stat().st_size]
    place = next(filter(Path.is_dir, map(folder.joinpath, IMAGE_FOLDERS)), folder)
    is_lasot = any((folder / name).exists() for name in LASOT_FLAGS)
    has_cover = (folder / GOT10K_COVER).exists()
    flag_files: tuple[str, ...] = LASOT_FLAGS if is_lasot else ()
    if has_cover or (folder / GOT10K_ABSENCE).exists():
        flag_files = (GOT10K_ABSENCE,)
    sequences = []
    for number, file in enumerate(files, 1):
        boxes = read_boxes(file)
        flags = [read_flags(folder / name, len(boxes)) for name in flag_files]
        if has_cover:
            flags.append(~read_flags(folder / GOT10K_COVER, len(boxes)))
        sequence = Sequence(
            folder.name if len(files) == 1 else f"{folder.name}-{number}",
            file,
            boxes,
            place,
            None if file.name == GROUND_TRUTH else OTB_FIRST_IMAGES.get(folder.name),
            GOT10K_RATE_HZ if has_cover else FOLDER_RATE_HZ,
            is_lasot=is_lasot,
        )
        sequences.append(_with_hidden(sequence, np.any(flags, axis=0)) if flags else sequence)
    return sequences


def _with_hidden(sequence: Sequence, hidden: Any) -> Sequence:
    boxes = sequence.boxes.copy()
    # The first box stays, because the tracker starts from it.
    boxes[1:][hidden[1:]] = np.nan
    return replace(sequence, boxes=boxes, hidden=hidden)


def _annotations(dataset: Path) -> list[Sequence]:
    """A folder of `NAME.txt` files.

    They lie beside their videos, or in UAV123's `anno/SET/` beside `data_seq/SET/`, or in the
    `annos/` of LaSOT's toolkit beside `absent/`.
    """
    places = ("anno/UAV123", "anno/UAV123_10fps", "anno", "annos", ".")
    folder = next(dataset / place for place in places if (dataset / place).is_dir())
    is_slow = folder.name.endswith("10fps")
    rate_hz = UAV123_SLOW_RATE_HZ if is_slow else uav123.FULL_RATE_HZ
    images = folder.parent.parent / "data_seq" / ("UAV123_10fps" if is_slow else "UAV123")
    videos = {file.stem: file for file in visible_files(folder, VIDEO_SUFFIXES)}
    if len(videos) == 1:
        videos["groundtruth"] = next(iter(videos.values()))
    sequences = []
    for file in visible_files(folder, {".txt", ".csv"}):
        flight, first = uav123.locate(file.stem, rate_hz)
        place = videos.get(file.stem, images / flight)
        sequence = Sequence(file.stem, file, read_boxes(file), place, first, rate_hz)
        if (absent := folder / "absent" / file.name).exists():
            hidden = read_flags(absent, len(sequence.boxes))
            sequence = _with_hidden(replace(sequence, is_lasot=True), hidden)
        sequences.append(sequence)
    return sequences


def _with_attributes(sequence: Sequence, dataset: Path) -> Sequence:
    # OTB's toolkit names its files in lower case.
    for folder, name in product(
        (sequence.labels.parent, dataset), (sequence.name, sequence.name.lower())
    ):
        if (file := folder / "att" / f"{name}.txt").exists():
            flags = read_flags(file)
            names = ATTRIBUTES.get(len(flags), [f"attribute {n + 1}" for n in range(len(flags))])
            return replace(sequence, attributes=tuple(names[n] for n in np.flatnonzero(flags)))
    return sequence
