"""Who may see the video and pick targets."""

from __future__ import annotations

import hmac
import os
import re
import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from parallel_tracker.errors import SettingError
from parallel_tracker.storage import cache_folder

LOOPBACK, DEFAULT_PORT = "127.0.0.1", 8088
# These go into an address unchanged, and 16 of them cannot be guessed over a network.
_TOKEN = re.compile(r"[A-Za-z0-9_.~-]{16,256}")
_HOST_HEADER = re.compile(r"(?:\[([^\]]*)\]|([^:]*))(?::\d+)?")


class Access:
    """The address that the page listens on, and the checks that each request must pass."""

    def __init__(self, host: str = LOOPBACK, token_file: Path | None = None) -> None:
        """Beyond loopback there is always a token. `token_file` asks for one on loopback too."""
        if not host:
            raise SettingError(f"the page's host is empty: give {LOOPBACK} or another address")
        self.host = host
        if token_file is None and not _is_loopback(host):
            token_file = cache_folder() / "console-token"
        self._token = _token_in(token_file.expanduser()) if token_file else None

    def address(self, port: int) -> str:
        """What to open. The token follows the #, so a browser does not send it in the request."""
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        place = f"[{host}]" if ":" in host else host
        return f"http://{place}:{port}/" + (f"#token={self._token}" if self._token else "")

    def refusal(self, host: str, origin: str | None) -> str | None:
        """Why a request with these Host and Origin headers is turned away, if it is."""
        # Another site can point its own name at this machine, which is DNS rebinding. It does not
        # know the token, so only without one does the name have to be checked.
        name = _HOST_HEADER.fullmatch(host)
        if self._token is None and not (name and _is_loopback(name[1] or name[2] or "")):
            return "Without a token, this page answers only to localhost and 127.0.0.1."
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            return "Only this page's own scripts may connect."
        return None

    def admits(self, token: str) -> bool:
        if self._token is None:
            return True
        return token.isascii() and hmac.compare_digest(token, self._token)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _token_in(file: Path) -> str:
    """A missing file is given a new token, so a bookmark goes on working after a restart."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            handle = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with os.fdopen(handle, "w") as new:
                print(secrets.token_urlsafe(18), file=new)
        token = file.read_text(errors="replace").strip()
    except OSError as error:
        raise SettingError(f"cannot use the token file {file}: {error.strerror}") from None
    if not _TOKEN.fullmatch(token):
        raise SettingError(
            f"{file} must hold 16 to 256 letters, digits or _.~- and nothing else: "
            "delete it to get a new token"
        )
    return token
