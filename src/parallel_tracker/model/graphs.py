"""The names of a model's graphs, and of the tensors that go in and out of them.

Any other tensor is kept by the engine: one graph puts it out, and a later one takes it by name.
"""

import numpy as np

from parallel_tracker.model.crops import CELL_SIZE, TEMPLATE_SIZE

# Each template has a graph, which takes it as an input of the same name.
# The second's graph also reads what the first's left, so it must run again after it.
FIRST = "first"
SECOND = "second"
TEMPLATES = (FIRST, SECOND)

# Each head has a graph, whose output has the same name: left, top, right, bottom and PSH's score.
DENSE = "dense"
CORNER = "corner"

# A head's inputs: the crop and, for the dense head, a log-weight per cell.
SEARCH = "search"
PRIOR = "motion_prior"


def public_tensors(search_size: int, head: str) -> dict[str, tuple[tuple[int, ...], type]]:
    """The shape and type of each tensor that an engine's user writes or reads."""
    cells = search_size // CELL_SIZE
    return {
        **dict.fromkeys(TEMPLATES, ((TEMPLATE_SIZE, TEMPLATE_SIZE, 4), np.uint8)),
        SEARCH: ((search_size, search_size, 3), np.uint8),
        PRIOR: ((cells, cells), np.float32),
        head: ((5,), np.float32),
    }
