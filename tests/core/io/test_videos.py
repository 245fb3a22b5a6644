"""Videos as cameras, editors and failing cards leave them."""

import shutil
import struct
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources import read_source, readable_frames
from tests.recordings import set_display_matrix

COUNT = 48
BITS = np.arange(6)
KINDS = [
    ("avi", "libx264"),
    ("avi", "mpeg4"),
    ("avi", "mjpeg"),
    ("mkv", "libx264"),
    ("mkv", "mjpeg"),
    ("ts", "libx264"),
    ("mp4", "libx264"),
]


def picture(number: int) -> np.ndarray:
    """Its lower half is noise, so that it takes some room. The upper shows its number in binary."""
    image = np.random.default_rng(number).integers(90, 130, (64, 96, 3), np.uint8)
    image[:32] = np.repeat(255 * (number >> BITS & 1), 16)[:, None]
    return image


def number_of(image: np.ndarray) -> int:
    return int((image[8, 8::16, 0] > 128) @ (1 << BITS))


def write(
    path: Path,
    codec: str = "libx264",
    ticks: list[int] | range = range(COUNT),
    has_sound: bool = False,
    pixel_aspect: Fraction | None = None,
) -> Path:
    """With B-frames and a key frame every eight. `ticks` are thirtieths of a second."""
    options = {} if codec == "mjpeg" else {"g": "8", "bf": "2", "b_strategy": "0"}
    if codec == "libx264":
        # Its vector code does not give the same bytes in every run.
        options["x264-params"] = "asm=0"
    index_first = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", container_options=index_first) as container:
        stream = container.add_stream(codec, 30, options=options)
        context = stream.codec_context
        context.width, context.height, context.thread_count = 96, 64, 1
        context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if pixel_aspect:
            context.sample_aspect_ratio = pixel_aspect
        sound = container.add_stream("aac", 48000) if has_sound else None
        for number, tick in enumerate(ticks):
            frame = av.VideoFrame.from_ndarray(picture(number), "bgr24")
            frame.pts, frame.time_base = tick, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:  # It goes on for longer than the pictures.
            silence = av.AudioFrame.from_ndarray(np.zeros((2, 144000), np.float32), "fltp")
            silence.sample_rate, silence.pts = 48000, 0
            container.mux([*sound.encode(silence), *sound.encode()])
    return path


def packet_places(file: Path) -> list[int]:
    with av.open(str(file)) as container:
        return [packet.pos for packet in container.demux() if packet.size]


@pytest.mark.parametrize(("suffix", "codec"), [*KINDS, ("h264", "libx264")])
def test_a_whole_video_has_even_stamps_and_no_warning(
    suffix: str, codec: str, tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    records = list(read_source(write(tmp_path / f"flight.{suffix}", codec)))
    assert [number_of(record.decode()) for record in records] == list(range(COUNT))
    assert [each.stamp_ns / 1e9 for each in records] == pytest.approx(
        np.arange(COUNT) / 30, abs=1e-3
    )
    assert not caplog.text


@pytest.mark.parametrize("has_sound", [False, True])
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_varying_frame_rate_is_no_damage(
    suffix: str, has_sound: bool, tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    ticks = [*range(10), *range(40, 60, 2), 61, 62, 70]
    records = list(read_source(write(tmp_path / f"a.{suffix}", ticks=ticks, has_sound=has_sound)))
    assert [round(record.stamp_ns * 30e-9) for record in records] == ticks
    assert not caplog.text


@pytest.mark.parametrize(("suffix", "codec"), KINDS)
@pytest.mark.parametrize("fault", ["cut", "zeros", "noise", "hole"])
def test_no_frame_is_lost_in_silence(
    suffix: str, codec: str, fault: str, tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    file = write(tmp_path / f"flight.{suffix}", codec)
    whole, rng, losses = file.read_bytes(), np.random.default_rng(0), 0
    places = packet_places(file)
    length = (places[-1] - places[0]) // 8
    for start in rng.integers(places[4], places[-1] - length, 8):
        filling = {"zeros": bytes(length), "noise": rng.bytes(length)}.get(fault, b"")
        file.write_bytes(whole[:start] + (filling + whole[start + length :]) * (fault != "cut"))
        caplog.clear()
        reports: list[str] = []
        if len(list(readable_frames(read_source(file), reports.append))) < COUNT:
            losses += 1
            assert str(file) in caplog.text + "".join(reports)
    assert losses


@pytest.mark.parametrize(("suffix", "codec"), KINDS)
def test_frames_after_damage_keep_their_numbers_and_times(
    suffix: str, codec: str, tmp_path: Path
) -> None:
    file = write(tmp_path / f"flight.{suffix}", codec)
    whole, places = file.read_bytes(), packet_places(file)
    for first in range(9, 17):
        start, stop = places[first], places[first + 5]
        file.write_bytes(whole[:start] + bytes(stop - start) + whole[stop:])
        reports: list[str] = []
        frames = dict(readable_frames(read_source(file), reports.append))
        assert all(index == round(frame.stamp * 30) for index, frame in frames.items())
        assert number_of(frames[COUNT - 1].image) == max(frames)
        assert reports[0].startswith("skipped frame")


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((0, -1, 1, 0), np.rot90),
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),
        ((0, 1, 1, 0), lambda image: image.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda image: np.rot90(image, 2).swapaxes(0, 1)),
    ],
)
def test_turned_and_mirrored_video_is_as_a_player_shows_it(
    matrix: tuple[int, ...], shown: object, tmp_path: Path
) -> None:
    file = write(tmp_path / "12:30 flight.mp4", ticks=[0, 1])
    stored = [record.decode() for record in read_source(file)]
    set_display_matrix(file, *matrix)
    for record, image in zip(read_source(file), stored, strict=True):
        assert np.array_equal(record.decode(), shown(image))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize(("aspect", "width"), [("4/3", 128), ("3/4", 72), ("121/120", 96)])
def test_anamorphic_video_is_stretched(
    suffix: str, aspect: str, width: int, tmp_path: Path
) -> None:
    file = write(tmp_path / f"a.{suffix}", ticks=range(4), pixel_aspect=Fraction(aspect))
    assert next(read_source(file)).decode().shape == (64, width, 3)


def test_a_cover_picture_is_not_the_video(tmp_path: Path) -> None:
    def nested(names: list[bytes], content: bytes) -> bytes:
        for name in reversed(names):
            content = struct.pack(">I4s", len(content) + 8, name) + content
        return content

    file = tmp_path / "flight.mov"
    content = write(file).read_bytes()
    jpeg = cv2.imencode(".jpg", np.zeros((200, 200, 3), np.uint8))[1].tobytes()
    cover = nested([b"ilst", b"covr", b"data"], struct.pack(">2I", 13, 0) + jpeg)
    handler = nested([b"hdlr"], struct.pack("8x4s13x", b"mdir"))
    at = content.rindex(b"moov")
    movie = nested([b"udta", b"meta"], bytes(4) + handler + cover) + content[at + 4 :]
    file.write_bytes(content[: at - 4] + nested([b"moov"], movie))
    with av.open(str(file)) as container:
        assert container.streams.video[0].codec_context.name == "mjpeg"
    assert [number_of(record.decode()) for record in read_source(file)] == list(range(COUNT))


def test_16_bit_thermal_video_keeps_its_contrast(tmp_path: Path) -> None:
    counts = np.tile(np.arange(8000, 8192, 2, dtype=np.uint16), (64, 1))
    with av.open(str(tmp_path / "thermal.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 9)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = 96, 64, "gray16le"
        container.mux(stream.encode(av.VideoFrame.from_ndarray(counts, "gray16le")))
        container.mux(stream.encode())
    image = next(read_source(tmp_path / "thermal.mkv")).decode()
    assert image[0, [0, 48, 95], 0].tolist() == pytest.approx([0, 128, 255], abs=3)


def test_a_video_is_known_by_its_content(tmp_path: Path) -> None:
    video = write(tmp_path / "flight.mp4")
    for name in ("flight.bag", "flight.mcap", "flight.txt", "flight"):
        assert len(list(read_source(shutil.copy(video, tmp_path / name)))) == COUNT
    (tmp_path / "boxes.txt").write_text("10,20,30,40\n" * 500)
    with pytest.raises(SourceError, match=r"boxes\.txt"):
        next(read_source(tmp_path / "boxes.txt"))
