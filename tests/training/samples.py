from itertools import islice
from pathlib import Path

import numpy as np

from parallel_tracker_training.data.batches import Batch
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.trainer import SAMPLES


def draw_batch(
    data: Path, count: int, search_size: int, absent_share: float = 0.0, kind: str = "aerial"
) -> Batch:
    samples = SAMPLES[kind](Catalogue([data]), np.random.default_rng(0), search_size, absent_share)
    return Batch.of(list(islice(samples, count)))
