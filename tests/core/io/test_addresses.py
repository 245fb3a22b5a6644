import pytest

from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources import read_source
from parallel_tracker.io.sources.addresses import without_secrets


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("rtsp://127.0.0.1:8554/main", "rtsp://127.0.0.1:8554/main"),
        ("rtsp://pilot:secret@127.0.0.1/main", "rtsp://127.0.0.1/main"),
        ("rtsp://pilot:s@e/c#ret@127.0.0.1/main", "rtsp://127.0.0.1/main"),
        ("http://127.0.0.1/video?user=a&password=secret", "http://127.0.0.1/video"),
        ("http://127.0.0.1/video?password=my@secret", "http://..."),
        ("rtsp://127.0.0.1/user=admin_password=secret_channel=1", "rtsp://127.0.0.1/..."),
        ("srt://127.0.0.1:9000?passphrase=secret", "srt://127.0.0.1:9000"),
        ("rtmp://127.0.0.1/live/secret", "rtmp://127.0.0.1/..."),
        ("rtsp:/pilot:secret@127.0.0.1/main", "rtsp:/127.0.0.1/main"),
        ("pilot:secret@127.0.0.1/main", "127.0.0.1/main"),
        ("flights/me@home 12:30?.mp4", "flights/me@home 12:30?.mp4"),
    ],
)
def test_what_is_shown_of_an_address(given: str, shown: str) -> None:
    assert without_secrets(given) == shown


def test_a_mistyped_address_does_not_show_its_password() -> None:
    with pytest.raises(SourceError, match=r"^source rtsp:/127.0.0.1/main does not exist$"):
        next(read_source("rtsp:/pilot:secret@127.0.0.1/main"))
