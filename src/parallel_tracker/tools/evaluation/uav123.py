"""How UAV123 (Mueller et al., 2016) cuts its flights into sequences, and names its attributes."""

from __future__ import annotations

# The first frame, at 30 a second, of NAME_2, NAME_3 and so on. NAME_1 starts at frame 1.
LATER_STARTS = {
    "bird1": (775, 1573),
    "car1": (751, 1627),
    "car6": (487, 1807, 2953, 3925),
    "car8": (1357,),
    "car16": (415,),
    "group1": (1333, 2515, 3925),
    "group2": (907, 1771),
    "group3": (1567, 2827, 4369),
    "person2": (1189,),
    "person4": (1501,),
    "person5": (877,),
    "person7": (1249,),
    "person8": (1075,),
    "person12": (601,),
    "person14": (847, 1813),
    "person17": (1501,),
    "person19": (1243, 2791),
    "truck4": (577,),
    "uav1": (1555, 2473),
}
FULL_RATE_HZ = 30
ATTRIBUTES = (
    *("scale variation", "aspect ratio change", "low resolution", "fast motion"),
    *("full occlusion", "partial occlusion", "out of view", "background clutter"),
    *("illumination variation", "viewpoint change", "camera motion", "similar object"),
)


def locate(name: str, rate_hz: int) -> tuple[str, int]:
    """A sequence's folder of images, and its first image there, counted from 1."""
    flight, _, part = name.rpartition("_")
    starts = dict(enumerate((1, *LATER_STARTS.get(flight, ())), 1))
    if flight not in LATER_STARTS or not part.isdigit() or int(part) not in starts:
        return name, 1
    return flight, (starts[int(part)] - 1) * rate_hz // FULL_RATE_HZ + 1
