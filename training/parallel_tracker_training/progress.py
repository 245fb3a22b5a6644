"""A run's progress: a line in the log, a row in `curves.csv` and a picture of its curves."""

import csv
import logging
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from parallel_tracker_training.recipe import Recipe

TABLE_FILE = "curves.csv"
PLOT_FILE = "curves.png"
CURVES = ("loss", "iou", "identity", "accuracy", "learning_rate")

log = logging.getLogger(__name__)


class Progress:
    """Averages the figures of the steps between two reports, and writes them out."""

    def __init__(self, folder: Path, recipe: Recipe, step: int) -> None:
        """Goes on from `step`, dropping any rows that a killed run wrote after its last save."""
        self._folder, self._recipe = folder, recipe
        self._rows: list[dict[str, float]] = []
        if (folder / TABLE_FILE).exists():
            for row in csv.DictReader((folder / TABLE_FILE).read_text().splitlines()):
                if float(row["step"]) <= step:
                    self._rows.append({name: float(text) for name, text in row.items() if text})
        self._figures: dict[str, list[float]] = defaultdict(list)
        self._since = time.monotonic()

    @property
    def unreported_s(self) -> float:
        return time.monotonic() - self._since

    def add(self, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            self._figures[name].append(value)

    def report(self, step: int) -> None:
        """The means since the last report."""
        step_s = self.unreported_s / len(self._figures["loss"])
        means = {name: fmean(values) for name, values in self._figures.items()}
        log.info(
            "step %d/%d  %s  %.1f pairs/s  %s left",
            step,
            self._recipe.steps,
            "  ".join(f"{name} {mean:.3f}" for name, mean in means.items()),
            self._recipe.batch_size / step_s,
            timedelta(seconds=round((self._recipe.steps - step) * step_s)),
        )
        rate = self._recipe.plan(step - 1).learning_rate
        self._rows.append({"step": step, "learning_rate": rate, **means})
        self._write()
        self._figures.clear()
        self._since = time.monotonic()

    def _write(self) -> None:
        with (self._folder / TABLE_FILE).open("w", newline="") as file:
            table = csv.DictWriter(file, ["step", *CURVES])
            table.writeheader()
            table.writerows(self._rows)
        figure = Figure(figsize=(8, 10))
        for axes, name in zip(figure.subplots(len(CURVES), sharex=True), CURVES, strict=True):
            rows = [row for row in self._rows if name in row]
            axes.plot([row["step"] for row in rows], [row[name] for row in rows], ".-")
            axes.set_title(name.replace("_", " "))
        figure.supxlabel("step")
        figure.savefig(self._folder / PLOT_FILE)
