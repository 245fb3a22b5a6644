"""The contract that every engine keeps."""

import numpy as np
import pytest

from parallel_tracker import Box, Tracker
from parallel_tracker.crops import Window, crop, crop_template
from parallel_tracker.engines import ENGINES, open_engine
from parallel_tracker.errors import SettingError
from parallel_tracker.frames import Frame
from parallel_tracker.model import Model


@pytest.mark.parametrize("name", ENGINES)
def test_the_prior_picks_the_box_and_psh_scores_that_box(
    name: str, frames: list[Frame], box: Box
) -> None:
    engine = open_engine(name, Model.load(), threads=1)
    template = crop_template(frames[0].image, box)
    engine.set_templates(template, template)
    window = Window.search(box.shifted(10, -5), 192)
    search, prior = crop(frames[0].image, window), np.zeros((12, 12), np.float32)

    dense, corner = engine.locate(search, prior)
    for corners, confidence in (dense, corner):
        assert corners == pytest.approx(window.to_crop(box).corners, abs=10)
        assert 0.5 < confidence <= 1

    prior[10, 1] = 100
    (corners, confidence), unmoved = engine.locate(search, prior)
    assert Box.from_corners(*corners).centre == pytest.approx((24, 168), abs=40)
    assert 0 <= confidence < 0.5
    assert unmoved[0] == corner[0]


def test_an_unknown_engine_is_refused_with_the_choices() -> None:
    with pytest.raises(SettingError, match="no engine 'abacus'; choose from auto, cpu"):
        Tracker(engine="abacus")
