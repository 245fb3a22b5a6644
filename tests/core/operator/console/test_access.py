from pathlib import Path

import pytest

from parallel_tracker.errors import SettingError
from parallel_tracker.operator.console.access import Access


def token_of(access: Access) -> str:
    return access.address(80).partition("#token=")[2]


@pytest.mark.parametrize("host", ["localhost:9", "LOCALHOST", "127.0.0.1:8088", "[::1]:80"])
def test_loopback_answers_to_its_own_names_on_any_port(host: str) -> None:
    access = Access()
    assert access.refusal(host, None) is access.refusal(host, f"http://{host}") is None
    assert access.address(80) == "http://127.0.0.1:80/"


@pytest.mark.parametrize(
    "host", ["", "site.example", "localhost.example:80", "127.0.0.1.example", "a:b:c", "[", "[]"]
)
def test_without_a_token_no_other_name_is_answered(host: str) -> None:
    assert Access().refusal(host, f"http://{host}")


@pytest.mark.parametrize("origin", ["null", "", "http://localhost:81", "http://site.example:80"])
def test_another_origin_is_refused_with_or_without_a_token(origin: str, tmp_path: Path) -> None:
    for access in (Access(), Access(token_file=tmp_path / "token")):
        assert access.refusal("localhost:80", origin)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "drone.example"])
def test_beyond_loopback_there_is_a_private_token_that_lasts(host: str, cache: Path) -> None:
    access = Access(host)
    token = token_of(access)
    assert access.admits(token)
    assert not any(map(access.admits, ["", token[:-1], token + "x", "é" * len(token)]))
    assert token_of(Access(host)) == token
    assert (cache / "parallel-tracker/console-token").stat().st_mode & 0o777 == 0o600
    assert access.refusal("drone.example:80", "https://drone.example:80") is None


@pytest.mark.parametrize("text", ["", "short", "sixteen or more with spaces"])
def test_a_weak_token_is_refused(text: str, tmp_path: Path) -> None:
    (tmp_path / "token").write_text(text)
    with pytest.raises(SettingError, match="must hold 16 to 256"):
        Access(token_file=tmp_path / "token")


def test_an_empty_host_does_not_mean_every_interface() -> None:
    with pytest.raises(SettingError, match="host is empty"):
        Access("")
