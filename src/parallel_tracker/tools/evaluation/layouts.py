"""Data sets, each recognised by its layout and read as it was published."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.folder import FOLDER_RATE_HZ, visible_files
from parallel_tracker.tools.evaluation import uav123
from parallel_tracker.tools.evaluation.box_files import read_boxes, read_flags
from parallel_tracker.tools.evaluation.dataset import VIDEO_SUFFIXES, Sequence

GROUND_TRUTH = "groundtruth.txt"
# OTB numbers the files of a video that has two targets.
LABEL_PATTERNS = (GROUND_TRUTH, "groundtruth_rect.txt", "groundtruth_rect.[0-9].txt")
# LaSOT's and GOT-10k's: a flag per frame that is 1 where the target cannot be seen.
ABSENCE_FILES = ("full_occlusion.txt", "out_of_view.txt", "absence.label")
LASOT_TESTING_SET = "testing_set.txt"
GOT10K_RATE_HZ = UAV123_SLOW_RATE_HZ = 10
# These of OTB's are labelled only from this image on, and not to their last.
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
    sequences = sequence_folders(dataset) or _lasot(dataset) or _annotations(dataset)
    if not sequences:
        raise SourceError(
            f"no labels in {dataset}: expected NAME/{GROUND_TRUTH}, NAME.txt, "
            "or UAV123, LaSOT, OTB, DTB70 or GOT-10k as published"
        )
    return [_with_attributes(each, dataset) for each in sequences]


def sequence_folders(dataset: Path) -> list[Sequence]:
    """The one that the folder is, or those of its subfolders: ours, OTB's, DTB70's, GOT-10k's."""
    subfolders = sorted(each for each in dataset.iterdir() if each.is_dir())
    return _in_folder(dataset) or [each for folder in subfolders for each in _in_folder(folder)]


def _in_folder(folder: Path) -> list[Sequence]:
    # OTB's Human4 has a second file that is empty.
    files = [f for each in LABEL_PATTERNS for f in sorted(folder.glob(each)) if f.stat().st_size]
    sequences = []
    for number, file in enumerate(files, 1):
        boxes = read_boxes(file)
        for flags in filter(Path.exists, map(folder.joinpath, ABSENCE_FILES)):
            boxes[1:][read_flags(flags, len(boxes))[1:]] = np.nan
        sequences.append(
            Sequence(
                folder.name if len(files) == 1 else f"{folder.name}-{number}",
                file,
                boxes,
                folder / "img" if (folder / "img").is_dir() else folder,
                None if file.name == GROUND_TRUTH else OTB_FIRST_IMAGES.get(folder.name),
                GOT10K_RATE_HZ if (folder / "cover.label").exists() else FOLDER_RATE_HZ,
            )
        )
    return sequences


def _lasot(dataset: Path) -> list[Sequence]:
    """`CLASS/CLASS-N/`: those of the test list if that is there, and otherwise all."""
    folders = sorted(file.parent for file in dataset.glob(f"*/*/{GROUND_TRUTH}"))
    if folders and (dataset / LASOT_TESTING_SET).exists():
        names = (dataset / LASOT_TESTING_SET).read_text(encoding="utf-8-sig").split()
        folders = [folder for folder in folders if folder.name in names]
    return [each for folder in folders for each in _in_folder(folder)]


def _annotations(dataset: Path) -> list[Sequence]:
    """`NAME.txt` files beside their videos, or UAV123's `anno/SET/` beside `data_seq/SET/`."""
    places = ("anno/UAV123", "anno/UAV123_10fps", "anno", ".")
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
        sequences.append(Sequence(file.stem, file, read_boxes(file), place, first, rate_hz))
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
