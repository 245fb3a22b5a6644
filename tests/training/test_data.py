from pathlib import Path

import cv2
import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.errors import SourceError
from parallel_tracker_training.data.batches import make_batch
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.data.subjects import Photographed, Shot, Staged


def test_labels_stay_on_the_target_through_every_pose() -> None:
    rng = np.random.default_rng(0)
    photo = cv2.ellipse(
        np.zeros((400, 400, 3), np.uint8), ((199.5, 149.5), (40, 90), 0), (255,), -1
    )
    cutout = np.dstack([photo, photo[..., 0]])[103:197, 178:222]
    black = [(np.zeros_like(photo), np.array([200.0, 200.0]))]
    for subject in (
        Photographed([(photo, Box(180, 105, 40, 90))], mirrored=True),
        Staged(cutout, [], np.eye(2), black, background_zoom=1, has_shadow=True, agility=1),
    ):
        for _ in range(40):
            shot = Shot(256, tuple(rng.uniform(100, 156, 2)), rng.uniform(30, 80))
            canvas, box = subject.draw(rng, shot)
            drawn = Box(*cv2.boundingRect((canvas[..., 0] > 127).astype(np.uint8)))
            assert drawn.corners == pytest.approx(box.corners, abs=2.5)


def test_a_batch_has_its_share_of_negatives(data: Path) -> None:
    batch = make_batch(Catalogue(data), np.random.default_rng(0), 200, 128, absent_share=0.5)
    assert batch.templates.shape == (200, 128, 128, 4)
    assert batch.searches.shape == (200, 128, 128, 3)
    assert 80 < batch.present.sum() < 120
    centres = (batch.boxes[:, :2] + batch.boxes[:, 2:])[batch.present] / 2
    assert ((centres > 0) & (centres < 128)).all()


def test_a_folder_without_data_says_what_it_needs(tmp_path: Path) -> None:
    with pytest.raises(SourceError, match="expected sequences/NAME/groundtruth"):
        Catalogue(tmp_path)
