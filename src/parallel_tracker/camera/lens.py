"""From a pixel to the line of sight through it, in the optical frame: x right, y down, z ahead."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import cv2
import numpy as np

from parallel_tracker.camera.frames import has_same_aspect
from parallel_tracker.errors import LensError

Ray: TypeAlias = tuple[float, float, float]

PINHOLE_MODELS = ("plumb_bob", "rational_polynomial")
FISHEYE_MODELS = ("equidistant", "fisheye")
# OpenCV's five iterations leave pixels of error in the corners of a wide lens.
ITERATIONS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-3)
# A model can fold back on itself outside the area that it was fitted to.
MAX_ROUND_TRIP_PX = 1.0
# A real lens has its principal point within a few percent of the image's middle. Offsets are shares
# of the side. One that is the same on both axes is the mark of another resolution's matrix, so the
# limit for that is lower.
MAX_OFFSET, MAX_SCALED_OFFSET, SAME_OFFSET = 0.15, 0.09, 0.02
# This is a pinhole's view of 170 degrees. A focal length in millimetres gives far more.
MAX_SIDE_IN_FOCALS = 23
_STILL = np.zeros(3)
# OpenCV 5 has merged the function that takes criteria into the plain one.
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


def is_calibrated(info: Any) -> bool:
    return info is not None and info.k[0] > 0 and info.k[4] > 0


def ray_from_fov(point: tuple[float, float], size: tuple[int, int], horizontal_deg: float) -> Ray:
    """The ray through a lens without distortion. `point` is in the continuous pixels of a `Box`."""
    focal = size[0] / 2 / math.tan(math.radians(horizontal_deg) / 2)
    return _unit((point[0] - size[0] / 2) / focal, (point[1] - size[1] / 2) / focal)


def ray_from_info(
    point: tuple[float, float], size: tuple[int, int], info: Any, is_rectified: bool = False
) -> Ray:
    """The ray by a `sensor_msgs/CameraInfo`, in an image that may be binned or resized."""
    roi = info.roi
    span = roi.width or info.width or size[0], roi.height or info.height or size[1]
    binned = span[0] / max(info.binning_x, 1), span[1] / max(info.binning_y, 1)
    if not has_same_aspect(binned, size):
        raise LensError(
            f"camera_info is for {binned[0]:g}x{binned[1]:g} images, and these are "
            f"{size[0]}x{size[1]}: calibrate the camera in this mode"
        )
    # A calibration describes the whole sensor, and puts each pixel's centre on a whole number.
    x = roi.x_offset + point[0] * span[0] / size[0] - 0.5
    y = roi.y_offset + point[1] * span[1] / size[1] - 0.5
    matrix = (
        np.reshape(info.p, (3, 4))
        if is_rectified and min(info.p[0], info.p[5]) > 0
        else np.reshape(info.k, (3, 3))
    )
    _check_fits(matrix, info, (info.width or span[0], info.height or span[1]))
    if is_rectified or not (any(info.d) or info.distortion_model in FISHEYE_MODELS):
        (focal_x, _, centre_x), (_, focal_y, centre_y) = matrix[:2, :3].tolist()
        return _unit((x - centre_x) / focal_x, (y - centre_y) / focal_y)
    return _unit(*_undistorted(np.array([[[x, y]]]), matrix, info))


def _check_fits(matrix: Any, info: Any, sensor: tuple[int, int]) -> None:
    """Refuse a matrix that cannot be this sensor's, such as one of another resolution."""
    (focal_x, _, centre_x), (_, focal_y, centre_y) = matrix[:2, :3].tolist()
    if not math.isfinite(focal_x + focal_y + centre_x + centre_y):
        raise LensError("camera_info holds values that are not finite")
    (width, height), roi = sensor, info.roi
    off_x, off_y = centre_x / width - 0.5, centre_y / height - 0.5
    is_rescaled = abs(off_x + off_y) / 2 > MAX_SCALED_OFFSET and abs(off_x - off_y) < SAME_OFFSET
    if max(abs(off_x), abs(off_y)) > MAX_OFFSET or is_rescaled:
        fault = f"its principal point, {centre_x:g},{centre_y:g}, is far from the middle of"
    elif max(width / focal_x, height / focal_y) > MAX_SIDE_IN_FOCALS:
        fault = f"its focal length, {min(focal_x, focal_y):g} px, is too short for"
    elif roi.x_offset + roi.width > width or roi.y_offset + roi.height > height:
        fault = "its region of interest reaches outside"
    else:
        return
    raise LensError(
        f"camera_info is not this camera's: {fault} its {width}x{height} image; "
        "calibrate the camera in this mode"
    )


def _undistorted(pixel: Any, matrix: Any, info: Any) -> tuple[float, float]:
    model = info.distortion_model
    if model in FISHEYE_MODELS and not any(info.d[4:]):
        terms = np.array([*info.d, 0.0, 0.0, 0.0, 0.0][:4])
        ideal = cv2.fisheye.undistortPoints(pixel, matrix, terms)
        back = cv2.fisheye.distortPoints(ideal, matrix, terms)
    elif model in PINHOLE_MODELS and len(info.d) in (4, 5, 8, 12, 14):
        terms = np.array(info.d)
        ideal = _undistort(pixel, matrix, terms, R=None, P=None, criteria=ITERATIONS)
        back, _ = cv2.projectPoints(np.append(ideal, 1.0)[None], _STILL, _STILL, matrix, terms)
    else:
        known = ", ".join((*PINHOLE_MODELS, *FISHEYE_MODELS))
        raise LensError(
            f"camera_info has {len(info.d)} terms of the distortion model {model!r}; use {known}"
        )
    if not np.abs(back - pixel).max() <= MAX_ROUND_TRIP_PX:
        raise LensError("the target is outside the area that camera_info's model covers")
    x, y = ideal.ravel().tolist()
    return x, y


def _unit(x: float, y: float) -> Ray:
    length = math.hypot(x, y, 1)
    if not math.isfinite(length):
        raise LensError("camera_info holds values that are not finite")
    return x / length, y / length, 1 / length
