"""A real Chromium, and the operator's page as a person uses it."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from parallel_tracker import Box

TIMEOUT_S = 60
DESKTOP = {"width": 1000, "height": 560, "deviceScaleFactor": 1, "mobile": False}
PHONE = {"width": 390, "height": 780, "deviceScaleFactor": 1, "mobile": True}
# Chromium must not try to reach its maker.
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server"
)

Point = tuple[float, float]


@contextmanager
def chromium() -> Iterator[webdriver.Chrome]:
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    """Points and boxes are in the pixels of a camera of `size`."""

    def __init__(
        self, chrome: webdriver.Chrome, address: str, size: Point, screen: dict[str, Any] = DESKTOP
    ) -> None:
        self.chrome, self._size = chrome, size
        chrome.get("about:blank")
        chrome.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        chrome.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": screen["mobile"]})
        chrome.get(address)

    def wait(self, is_over: Callable[[], Any]) -> Any:
        try:
            return WebDriverWait(self.chrome, TIMEOUT_S, 0.1).until(lambda _: is_over())
        except Exception as error:
            said = [*self.text("body").splitlines(), *self._each("#toast", "each.textContent")]
            raise AssertionError(f"the page says: {' | '.join(filter(None, said))}") from error

    def wait_for_text(self, selector: str, words: str) -> None:
        self.wait(lambda: words in self.text(selector))

    def wait_for_video(self) -> None:
        self.wait(lambda: self._each("#stage.pickable:not(.stale) #picture:not([hidden])", "1"))

    def text(self, selector: str) -> str:
        """What is visible of it."""
        return " ".join(self._each(selector, "each.checkVisibility() ? each.innerText : ''"))

    def states(self) -> dict[int, str]:
        """Of the targets in the list."""
        return dict(self._each("#targets li", "[+each.dataset.id, each.dataset.state]"))

    def boxes(self) -> dict[int, Box]:
        """Those that are drawn over the picture, measured on the screen."""
        drawn = self._each(
            ".box", "each.checkVisibility() && [+each.dataset.id, each.getBoundingClientRect()]"
        )
        frame = self._frame()
        zoom = self._size[0] / frame.width
        return {
            n: _box(at).shifted(-frame.x, -frame.y).scaled(zoom) for n, at in filter(None, drawn)
        }

    def script_errors(self) -> list[str]:
        entries = self.chrome.get_log("browser")
        return [each["message"] for each in entries if each["source"] != "network"]

    def press(self, selector: str) -> None:
        self.wait(lambda: self._each(f"{selector}:enabled", "1"))
        self.chrome.find_element(By.CSS_SELECTOR, selector).click()

    def mouse(self, kind: str, point: Point, *, shift: bool = False) -> None:
        """`kind` is Pressed, Moved or Released."""
        event = {"type": f"mouse{kind}", "button": "left", "clickCount": 1, "modifiers": 8 * shift}
        self.chrome.execute_cdp_cmd("Input.dispatchMouseEvent", event | self._on_screen(point))

    def click(self, point: Point, *, shift: bool = False) -> None:
        for kind in ("Pressed", "Released"):
            self.mouse(kind, point, shift=shift)

    def touch(self, *steps: list[Point]) -> None:
        """Put fingers down at the first step's points, move them through the rest and lift them."""
        places = [[self._on_screen(p) | {"id": n} for n, p in enumerate(step)] for step in steps]
        kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, [*places, []], strict=True):
            event = {"type": kind, "touchPoints": fingers}
            self.chrome.execute_cdp_cmd("Input.dispatchTouchEvent", event)

    def _each(self, selector: str, expression: str) -> list[Any]:
        script = f"return [...document.querySelectorAll(arguments[0])].map(each => {expression})"
        return self.chrome.execute_script(script, selector)

    def _frame(self) -> Box:
        return _box(self._each("canvas", "each.getBoundingClientRect()")[0])

    def _on_screen(self, point: Point) -> dict[str, float]:
        frame = self._frame()
        zoom = frame.width / self._size[0]
        return {"x": frame.x + zoom * point[0], "y": frame.y + zoom * point[1]}


def _box(rectangle: dict[str, float]) -> Box:
    return Box(*(rectangle[name] for name in Box._fields))
