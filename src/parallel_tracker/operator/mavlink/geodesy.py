"""Between latitude and longitude, and metres east and north of a point nearby."""

from __future__ import annotations

import math

# WGS 84.
EQUATOR_RADIUS_M, ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999014e-3


class FlatMap:
    """The earth around one point, taken as flat. Angles are in degrees."""

    def __init__(self, latitude: float, longitude: float) -> None:
        self._latitude, self._longitude = latitude, longitude
        squash = 1 - ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
        degree_m = math.radians(EQUATOR_RADIUS_M) / math.sqrt(squash)
        self._north_m = degree_m * (1 - ECCENTRICITY_SQUARED) / squash
        self._east_m = degree_m * math.cos(math.radians(latitude))

    def east_and_north(self, latitude: float, longitude: float) -> tuple[float, float]:
        east = math.remainder(longitude - self._longitude, 360) * self._east_m
        return east, (latitude - self._latitude) * self._north_m

    def latitude_and_longitude(self, east: float, north: float) -> tuple[float, float]:
        longitude = math.remainder(self._longitude + east / self._east_m, 360)
        return min(max(self._latitude + north / self._north_m, -90.0), 90.0), longitude
