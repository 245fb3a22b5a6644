"""A checked model folder from a checkpoint."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from parallel_tracker.model.crops import NEAR_SIZE, SEARCH_SIZES
from parallel_tracker.model.folder import FP16, Model
from parallel_tracker.model.graphs import CORNER, DENSE, SCORE_COLUMN
from parallel_tracker.storage import staged
from parallel_tracker.tools.evaluation import dataset
from parallel_tracker.tools.fitting.fit import calibrated
from parallel_tracker_export.fp16 import convert_to_fp16
from parallel_tracker_export.graphs import heads_of, save, split, trace
from parallel_tracker_export.parity import Disagreement, Parity
from parallel_tracker_training.checkpoint import Checkpoint


def export_model(
    checkpoint: Path,
    folder: Path,
    precisions: tuple[str, ...],
    search_sizes: Sequence[int] = (),
    clips: Sequence[dataset.Sequence] = (),
) -> dict[str, Disagreement]:
    """A model that is already in `folder` stays as it is unless the new one passes its check.

    A CPU takes the smallest of `search_sizes` by default, and a GPU the first. The calibration
    is fitted on `clips`, if there are any.
    """
    network = Checkpoint.load(checkpoint).network
    sizes = tuple(dict.fromkeys(search_sizes or [network.preset.search_size]))
    # The near region stands in for the smaller search region, which the paper's network lacks.
    has_near = DENSE in heads_of(network) and min(sizes) == min(SEARCH_SIZES)
    traced = (*sizes, NEAR_SIZE) if has_near else sizes
    parity, graphs = Parity(network, traced), split(trace(network, traced))
    shapes = {head: parity.expected[head, sizes[0]].shape for head in heads_of(network)}
    checked = {}
    with staged(folder) as draft:
        draft.mkdir()
        model = Model(
            draft,
            network.preset.name,
            precisions,
            tuple(sorted(sizes)),
            gpu_search_size=sizes[0],
            candidates={head: rows for head, (_, rows, _) in shapes.items()},
            appearance_size=shapes[CORNER][-1] - SCORE_COLUMN - 1,
            near_size=NEAR_SIZE if has_near else 0,
        )
        if network.preset.appearance_width:
            # The default calibration is for pooled tokens. The shipped one is for a trained head.
            shipped = Model.load()
            model = replace(model, calibration=shipped.calibration, thresholds=shipped.thresholds)
        for precision in precisions:
            if precision == FP16:
                convert_to_fp16(graphs.values())
            files = ((model.file(name, precision), graph) for name, graph in graphs.items())
            save(files, model.weights_file(precision))
            checked[precision] = parity.check(model, precision)
        (calibrated(model, list(clips)) if clips else model).write_manifest()
    return checked
