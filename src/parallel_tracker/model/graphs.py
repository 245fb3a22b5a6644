"""The names of a model's graphs, and of the tensors that the tracker gives to and takes from them.

Every other tensor is part of a target's memory: one graph puts it out, and a later one takes it
by the same name.
"""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Tensors: TypeAlias = dict[str, NDArray[Any]]

# Each template slot has a graph, which takes the template as an input of the same name.
# The second's graph also reads what the first's gave.
FIRST = "first"
SECOND = "second"
TEMPLATES = (FIRST, SECOND)

# Each head has a graph per search size. Its output has the head's name and a row per candidate.
DENSE = "dense"
CORNER = "corner"
# The dense head on the near region. Its tensors are named as those of the other dense graphs are.
NEAR = "near"
# A row is left, top, right and bottom in crop pixels, PSH's score, and then the appearance vector.
SCORE_COLUMN = 4

# A head's inputs: the crop and, for the dense head, a log-weight per cell.
SEARCH = "search"
PRIOR = "motion_prior"

# The inputs that the tracker makes itself.
CROP_INPUTS = (*TEMPLATES, SEARCH, PRIOR)
