"""A labelled clip's folder, in the layout that training and evaluation read."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Frame, Image
from parallel_tracker.io.sources.folder import read_image
from parallel_tracker.io.writers import writing
from parallel_tracker.storage import staged
from parallel_tracker.tools.evaluation.layouts import GROUND_TRUTH, NUMBERED_GROUND_TRUTH
from parallel_tracker_labelling.tracks import Prompt, Stretch, Track, boxes_of, fault_of

STATE_FILE = "labelling.json"
VIDEO_FILE = "check.mp4"
JPEG_QUALITY = 95


class ClipFolder:
    """Keeps a clip's frames, its labels, and all that a stopped run needs to resume."""

    def __init__(self, path: Path, origin: dict[str, Any]) -> None:
        """`origin` says which frames and which teacher the labels are from."""
        self.path = path
        self.origin = origin
        self.stamps_ns: list[int] = []
        """Empty until every frame is stored."""
        self.tracks: list[Track] = []
        self.most_objects = 0
        """The limit under which the tracks were found, or 0 if the user gave their prompts."""
        self._digests: list[str] = []

    @classmethod
    def load(cls, path: Path) -> "ClipFolder | None":
        """None unless the folder holds a run that can be read."""
        try:
            state = json.loads((path / STATE_FILE).read_bytes())
            folder = cls(path, state["origin"])
            folder.stamps_ns, folder.most_objects = state["stamps_ns"], state["most_objects"]
            folder.tracks = [[_stretch(*each) for each in track] for track in state["tracks"]]
            folder._digests = state["digests"]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return folder

    def files(self) -> list[Path]:
        """Those that exist and that a new run would replace."""
        own = [self.path / STATE_FILE, self.path / VIDEO_FILE, *self._label_files()]
        return [file for file in (*own, *self.path.glob("img/*")) if file.is_file()]

    def edited_labels(self) -> list[Path]:
        """The label files that are not as a run wrote them."""
        return [f for f in self._label_files() if _digest(f.read_bytes()) not in self._digests]

    def store(self, frames: Iterable[Frame]) -> None:
        """Start again, with these frames."""
        for file in self.files():
            file.unlink()
        self.save()
        (self.path / "img").mkdir(exist_ok=True)
        stamps_ns = []
        for index, frame in enumerate(frames):
            quality = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
            with writing(file := self._image_file(index)):
                file.write_bytes(cv2.imencode(".jpg", frame.image[:, :], quality)[1].tobytes())
            stamps_ns.append(frame.stamp_ns)
        self.stamps_ns = stamps_ns
        self.save()

    def read(self, frame: int) -> Image:
        return read_image(self._image_file(frame))

    def save(self) -> None:
        state = {
            "note": "These boxes are model-labelled, by the teacher that is named below.",
            "origin": self.origin,
            "most_objects": self.most_objects,
            "digests": self._digests,
            "stamps_ns": self.stamps_ns,
            "tracks": [[(s.prompt, s.boxes, s.fault) for s in track] for track in self.tracks],
        }
        self._write({STATE_FILE: json.dumps(state).encode()})

    def publish(self) -> None:
        """Write a label file for each track that passed its checks, and for no other."""
        texts = {
            f"groundtruth.{number:02}.txt" if self.most_objects else GROUND_TRUTH: _text(track)
            for number, track in enumerate(self.tracks, 1)
            if not fault_of(track)
        }
        for file in self._label_files():
            file.unlink()
        self._digests = list(map(_digest, texts.values()))
        self.save()
        self._write(texts)

    def _write(self, contents: dict[str, bytes]) -> None:
        with writing(self.path), staged(self.path) as draft:
            draft.mkdir()
            for name, content in contents.items():
                (draft / name).write_bytes(content)

    def _label_files(self) -> list[Path]:
        return [*self.path.glob(GROUND_TRUTH), *self.path.glob(NUMBERED_GROUND_TRUTH)]

    def _image_file(self, frame: int) -> Path:
        return self.path / "img" / f"{frame:06}.jpg"


def _stretch(prompt: Any, boxes: Any, fault: str | None) -> Stretch:
    frame, place = prompt
    return Stretch(Prompt(frame, tuple(place)), [box and Box(*box) for box in boxes], fault)


def _text(track: Track) -> bytes:
    rows = ([f"{value:.2f}" for value in box] if box else ["NaN"] * 4 for box in boxes_of(track))
    return "".join(",".join(row) + "\n" for row in rows).encode()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
