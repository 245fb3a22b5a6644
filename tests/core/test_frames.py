from types import SimpleNamespace

import numpy as np
import pytest

from parallel_tracker.errors import FrameError
from parallel_tracker.frames import decode_message

LAYOUTS = {
    "bgr8": [0, 1, 2],
    "8UC3": [0, 1, 2],
    "rgb8": [2, 1, 0],
    "bgra8": [0, 1, 2, 0],
    "rgba8": [2, 1, 0, 0],
    "mono8": [0],
    "8UC1": [0],
}


@pytest.mark.parametrize("encoding", LAYOUTS)
def test_encodings_with_any_row_padding(encoding: str) -> None:
    rng = np.random.default_rng(0)
    for height, width, padding in rng.integers((2, 2, 0), 9, (30, 3)).tolist():
        image = rng.integers(256, size=(height, width, 3), dtype=np.uint8)
        rows = np.pad(image[..., LAYOUTS[encoding]].reshape(height, -1), ((0, 0), (0, padding)))
        message = SimpleNamespace(
            height=height, width=width, encoding=encoding, step=rows.shape[1], data=rows.tobytes()
        )
        expected = image if len(LAYOUTS[encoding]) > 1 else image[..., [0, 0, 0]]
        assert np.array_equal(decode_message(message), expected)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"encoding": "32FC1"}, "'32FC1' is not supported"),
        ({"data": bytes(23)}, "does not fit 23 bytes"),
        ({"step": 11}, "rows of 11"),
        ({"height": 0}, "empty"),
        ({"height": 1, "width": 1}, "one pixel"),
    ],
)
def test_malformed_images_are_refused(changes: dict[str, object], cause: str) -> None:
    fields = {"height": 2, "width": 4, "encoding": "bgr8", "step": 12, "data": bytes(24)}
    with pytest.raises(FrameError, match=cause):
        decode_message(SimpleNamespace(**fields | changes))


@pytest.mark.parametrize("data", [b"", b"\0\0\0\1not a picture", b"P5 60000 60000 255\n\0"])
def test_undecodable_compressed_images_are_refused(data: bytes) -> None:
    with pytest.raises(FrameError, match=r"'h264'.* not a still image"):
        decode_message(SimpleNamespace(format="h264", data=data))
