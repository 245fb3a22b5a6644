"""The success and precision plots of one-pass evaluation."""

from __future__ import annotations

from itertools import cycle
from pathlib import Path

from matplotlib.figure import Figure

from parallel_tracker.tools.evaluation.metrics import DISTANCES_PX, OVERLAP_THRESHOLDS, Score
from parallel_tracker.tools.evaluation.report import PLOT_FILES

# Line styles keep curves apart in black and white, and when the ten colours repeat.
LINE_STYLES = ("-", "--", "-.")


def draw_plots(scores: dict[str, Score], dataset: str, folder: Path) -> None:
    """Each legend ranks the trackers by its own figure. A tracker has one look in both."""
    looks = {
        name: (f"C{n}", style) for n, (name, style) in enumerate(zip(scores, cycle(LINE_STYLES)))
    }
    plots = (
        ("Success", "Overlap threshold (IoU)", OVERLAP_THRESHOLDS, "success", "auc", "AUC"),
        (
            "Precision",
            "Location error threshold (px)",
            DISTANCES_PX,
            "nearness",
            "precision",
            "At 20 px",
        ),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for file, (title, x_label, thresholds, curve, figure, legend) in zip(
        PLOT_FILES, plots, strict=True
    ):
        page = Figure((6.4, 4.8), dpi=150, layout="constrained")
        axes = page.subplots()
        ranked = sorted(scores, key=lambda name: -getattr(scores[name], figure))
        lines = [
            axes.plot(
                thresholds, getattr(scores[name], curve), looks[name][1], color=looks[name][0]
            )[0]
            for name in ranked
        ]
        labels = [_literal(f"[{getattr(scores[name], figure):.1f}] {name}") for name in ranked]
        axes.legend(lines, labels, title=legend)
        axes.set(xlim=(0, thresholds[-1]), ylim=(0, 100), xlabel=x_label, ylabel="Frames (%)")
        axes.set_title(_literal(f"{title} plot of one pass on {dataset}"))
        axes.grid(alpha=0.3)
        page.savefig(folder / file)


def _literal(text: str) -> str:
    """Matplotlib would take what lies between dollar signs for a formula."""
    return text.replace("$", r"\$")
