"""The messages between the server and the page's scripts.

The browser opens a WebSocket and sends JSON:

    {"kind": "hello", "token": TEXT}                   first, and only once
    {"kind": "ready", "shown": NUMBER, "side": PIXELS}  after each update; a side of 0 for no video
    {"kind": "pick" or "add", "picture": NUMBER, "gesture": [x, y] or [x, y, w, h]}
    {"kind": "remove", "id": NUMBER},  {"kind": "clear"},  {"kind": "start"}

An update is binary: a line of JSON, then a JPEG file if there is a new picture. The answer to a
command is text. Boxes and gestures are in the camera's pixels.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from parallel_tracker.camera.frames import image_size
from parallel_tracker.operator.console.desk import Status
from parallel_tracker.operator.console.pictures import Shot
from parallel_tracker.result import Result

# Codes for closing the socket, from the range that is left to applications.
FINISHED, NEEDS_TOKEN, TOO_MANY_VIEWERS = 4000, 4001, 4002
MAX_MESSAGE_BYTES = 1024
# No count of pictures or pixels comes near this, and it fits a message's uint32.
_MAX_NUMBER = 2**31


class ProtocolError(Exception):
    """A message that the page's scripts would never send."""


def parse(text: object) -> dict[str, Any]:
    try:
        message = json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise ProtocolError("a message must be a JSON object")
    return message


def whole_number(message: Mapping[str, Any], name: str) -> int:
    value = message.get(name)
    if type(value) is not int or not 0 <= value < _MAX_NUMBER:
        raise ProtocolError(f"{name} must be a whole number")
    return value


def gesture(message: Mapping[str, Any]) -> tuple[float, ...]:
    values = message.get("gesture")
    if not isinstance(values, list) or len(values) not in (2, 4):
        raise ProtocolError("a gesture is two or four numbers")
    if not all(type(value) in (int, float) and abs(value) < _MAX_NUMBER for value in values):
        raise ProtocolError("a gesture's numbers must be finite")
    return tuple(map(float, values))


def update(status: Status, round_trip_s: float, shot: Shot | None, jpeg: bytes) -> bytes:
    fields = {
        "targets": _targets(status.results, status.primary_id),
        "actions": status.actions,
        "activity": status.activity,
        "alarm": status.alarm and status.alarm._asdict(),
        "warnings": status.warnings,
        "figures": status.figures,
        "roundTrip": round(round_trip_s, 3),
    }
    if shot is not None:
        width, height = image_size(shot.image)
        targets = _targets(shot.view.results, shot.view.primary_id)
        picture = {"number": shot.number, "width": width, "height": height, "targets": targets}
        fields["picture"] = picture
    return json.dumps(fields).encode() + b"\n" + jpeg


def answer(is_done: bool, text: str) -> str:
    return json.dumps({"ok": is_done, "text": text})


def _targets(results: Mapping[int, Result], primary_id: int) -> list[dict[str, Any]]:
    return [
        {
            "id": track_id,
            "primary": track_id == primary_id,
            "state": result.state.name,
            "confidence": round(float(result.confidence), 3),
            "recoveries": int(result.recoveries),
            "box": [round(float(value), 1) for value in result.box],
        }
        for track_id, result in results.items()
    ]
