import math
from types import SimpleNamespace

import numpy as np
import pytest

from parallel_tracker.camera.lens import is_calibrated, ray_from_fov, ray_from_info
from parallel_tracker.errors import LensError

FOCAL, CENTRE = np.array([900.0, 910.0]), np.array([955.0, 548.0])
MODELS = {
    "": [],
    "plumb_bob": [-0.3, 0.1, 0.001, -0.002, -0.01],
    "rational_polynomial": [0.5, -0.1, 0.001, 0.002, 0.01, 0.8, 0.02, 0.003],
    "equidistant": [-0.02, 0.01, -0.003, 0.001],
}


def camera_info(
    model: str = "", roi: tuple[int, ...] = (0, 0, 0, 0), **changes: object
) -> SimpleNamespace:
    fields = {
        "width": 1920,
        "height": 1080,
        "k": [FOCAL[0], 0, CENTRE[0], 0, FOCAL[1], CENTRE[1], 0, 0, 1],
        "p": [700.0, 0, 959.5, 0, 0, 700.0, 539.5, 0, 0, 0, 1, 0],
        "d": MODELS.get(model),
        "distortion_model": model,
        "binning_x": 0,
        "binning_y": 0,
        "roi": SimpleNamespace(x_offset=roi[0], y_offset=roi[1], width=roi[2], height=roi[3]),
    }
    return SimpleNamespace(**fields | changes)


def projected(x: float, y: float, model: str) -> np.ndarray:
    """The sensor pixel of the ray (x, y, 1), by the models' published formulas."""
    terms, r2 = [*MODELS[model], *[0] * 8], x * x + y * y
    if model == "equidistant":
        angle = math.atan(math.sqrt(r2))
        bent = angle * (1 + sum(k * angle ** (2 * n + 2) for n, k in enumerate(terms[:4])))
        return np.array([x, y]) * bent / math.sqrt(r2) * FOCAL + CENTRE
    k1, k2, p1, p2, k3, k4, k5, k6 = terms[:8]
    radial = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
    shift = 2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
    return (radial * np.array([x, y]) + shift) * FOCAL + CENTRE


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("roi", "binning", "size"),
    [
        ((0, 0, 0, 0), (0, 0), (1920, 1080)),
        ((0, 0, 0, 0), (0, 0), (640, 360)),
        ((0, 0, 0, 0), (2, 1), (960, 1080)),
        ((300, 100, 1200, 900), (2, 2), (600, 450)),
    ],
)
def test_a_ray_survives_the_trip_through_any_camera(
    model: str, roi: tuple[int, ...], binning: tuple[int, int], size: tuple[int, int]
) -> None:
    info = camera_info(model, roi, binning_x=binning[0], binning_y=binning[1])
    span = np.array(roi[2:] if roi[2] else (1920, 1080))
    for x, y in np.random.default_rng(0).uniform((-1, -0.55), (1, 0.55), (20, 2)):
        point = (projected(x, y, model) + 0.5 - roi[:2]) * size / span
        expected = np.array([x, y, 1]) / math.hypot(x, y, 1)
        assert ray_from_info(tuple(point), size, info) == pytest.approx(expected, abs=1e-4)


def test_a_rectified_image_goes_by_the_projection_matrix() -> None:
    ray = ray_from_info((1660, 540), (1920, 1080), camera_info("plumb_bob"), is_rectified=True)
    assert ray == pytest.approx((math.sqrt(0.5), 0, math.sqrt(0.5)))


@pytest.mark.parametrize("centre", [(1100, 600), (760, 540), (960, 670)])
def test_a_lens_that_is_somewhat_off_centre_is_believed(centre: tuple[int, int]) -> None:
    info = camera_info(k=[900, 0, centre[0] - 0.5, 0, 900, centre[1] - 0.5, 0, 0, 1])
    assert ray_from_info(centre, (1920, 1080), info) == (0, 0, 1)


def test_a_field_of_view_stands_in_for_a_calibration() -> None:
    assert not is_calibrated(camera_info(k=[0.0] * 9))
    assert ray_from_fov((640, 180), (640, 360), 60) == pytest.approx((0.5, 0, math.sqrt(0.75)))


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        (camera_info(width=1440), "is for 1440x1080 images"),
        (camera_info("double_sphere", d=[0.1, 0.5]), "distortion model 'double_sphere'"),
        (camera_info("plumb_bob", d=[-2.0, 0, 0, 0, 0]), "outside the area"),
        (camera_info(k=[1.0, 0, math.nan, 0, 1, 0, 0, 0, 1]), "not finite"),
        *(
            (camera_info(k=[900 * n, 0, 960 * n, 0, 900 * n, 540 * n, 0, 0, 1]), "principal point")
            for n in (1 / 1920, 0.5, 2 / 3, 0.8, 1.25, 2, 6)
        ),
        (camera_info(k=[900, 0, 540, 0, 900, 960, 0, 0, 1]), "principal point"),
        (camera_info(k=[4.5, 0, 960, 0, 4.5, 540, 0, 0, 1]), "focal length, 4.5 px"),
        (camera_info(roi=(100, 0, 1920, 1080)), "region of interest"),
    ],
)
def test_no_ray_is_better_than_a_wrong_one(info: SimpleNamespace, cause: str) -> None:
    with pytest.raises(LensError, match=cause):
        ray_from_info((10, 10), (1920, 1080), info)
