"""A scene as the sources that `parallel-tracker track` reads: files, and a stream on loopback."""

from __future__ import annotations

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import av

from parallel_tracker.io.sources.folder import FOLDER_RATE_HZ
from parallel_tracker.tools.benchmark.scenes import JPEG, Scene

# As a drone's camera encodes: no B-frames, a key frame each second, and 6 Mbit/s at 1080p.
H264_OPTIONS = {"preset": "superfast", "tune": "zerolatency", "g": str(FOLDER_RATE_HZ)}
H264_BITS_PER_PIXEL = 0.1


def jpeg_folder(scene: Scene, order: Sequence[int], folder: Path) -> Path:
    """`order` gives the index of the scene's image for each frame."""
    folder.mkdir()
    # The files are hidden, so that only the links to them are played.
    for index, fields in enumerate(scene.message_fields(JPEG)):
        (folder / f".{index}.jpg").write_bytes(fields["data"])
    for number, index in enumerate(order):
        (folder / f"{number}.jpg").symlink_to(f".{index}.jpg")
    return folder


def h264_file(scene: Scene, order: Sequence[int], file: Path) -> Path:
    """An MPEG transport stream, which is the same bytes in a file as over a network."""
    pictures = [
        av.VideoFrame.from_ndarray(image, "bgr24").reformat(format="yuv420p")
        for image in scene.images
    ]
    with av.open(str(file), "w", format="mpegts") as container:
        stream = container.add_stream("libx264", FOLDER_RATE_HZ, H264_OPTIONS)
        codec = stream.codec_context
        codec.width, codec.height = scene.size
        codec.bit_rate = round(H264_BITS_PER_PIXEL * codec.width * codec.height * FOLDER_RATE_HZ)
        for number, index in enumerate(order):
            pictures[index].pts = number
            container.mux(stream.encode(pictures[index]))
        container.mux(stream.encode())
    return file


@contextmanager
def streamed(file: Path) -> Iterator[str]:
    """An address at which one client gets the file, as fast as it reads."""
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve() -> None:
            with suppress(OSError), server.accept()[0] as client:
                client.sendall(file.read_bytes())

        # If the client never comes, this must not keep the program from ending.
        Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
