"""A stream's address, in a form that is safe to print."""

from __future__ import annotations

import re
from pathlib import Path

HIDDEN = "..."


def is_address(source: Path | str) -> bool:
    return isinstance(source, str) and re.match(r"\w[\w+.-]*://", source) is not None


def without_secrets(source: Path | str) -> str:
    """A file's name as it is, and an address without any part that may hold a password.

    Cameras take passwords before an @, in the query, and as `password=...` in the path.
    A mistyped address, such as one with a single slash, is treated as an address too.
    """
    text = str(source)
    parts = re.fullmatch(r"(?s)(\w[\w+.-]*:/+|(?=[^/]*:.*@))(.*)", text)
    if parts is None:
        return text
    scheme, (login, _, place) = parts[1], parts[2].rpartition("@")
    # Such an @ may be inside a password of the query, and then what follows it is no host.
    if re.search("[?=]", login):
        return scheme + HIDDEN
    host, path = re.findall(r"(?s)^([^/?#;&=]*)([^?#]*)", place)[0]
    # An RTMP path ends in the stream's key.
    is_secret = re.search("[=;&:]", path) or scheme.lower().startswith("rtmp")
    return scheme + host + (f"/{HIDDEN}" if is_secret else path)
