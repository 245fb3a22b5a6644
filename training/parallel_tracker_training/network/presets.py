"""The two sizes of the network. A checkpoint stores its own copy of these numbers."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Preset:
    """The sizes and the optional parts of one network."""

    name: str
    trunk: str | None
    """The timm network that embeds patches, or None for stages 1 and 2 of Table 1."""
    width: int
    heads: int
    mlp_ratio: int
    merge_blocks: int
    corner_widths: tuple[int, ...]
    dense_widths: tuple[int, ...]
    """Empty where there is no dense head."""
    search_size: int = 320
    trunk_widths: tuple[int, ...] = ()
    """The hidden channels of each of the trunk's blocks. Empty for the trunk as timm has it."""
    templates_read_search: bool = True
    """If they do not, their half of TPKM runs only when a template changes."""
    psh_reads_second: bool = False
    """The paper's PSH reads only the first template, and so doubts a target that has turned."""
    appearance_width: int = 0
    """The length of the appearance vector. With 0 there is no head, and tokens are pooled."""
    pem: Literal["first", "online", "search", "all", "none"] = "first"
    """Table 3: the images that prior tokens come from. The paper calls the second `online`."""
    tpm: Literal["on", "off"] = "on"
    """Table 4."""
    attention: Literal["both", "position", "channel"] = "both"
    """Table 5: the attention in TPKM."""


ABLATIONS = ("pem", "tpm", "attention")

PAPER = Preset(
    name="paper",
    trunk=None,
    width=320,
    heads=10,
    mlp_ratio=4,
    merge_blocks=15,
    corner_widths=(384, 192, 96, 48),
    dense_widths=(),
)
ONBOARD = Preset(
    name="onboard",
    trunk="mobilenetv3_large_100.ra_in1k",
    width=96,
    heads=2,
    mlp_ratio=2,
    merge_blocks=3,
    corner_widths=(16, 16, 16, 16),
    dense_widths=(64, 48),
    # The middle of the paper's region, at its scale: a target seldom moves further from where
    # it was expected, and this is a quarter of the pixels.
    search_size=160,
    # About half of timm's, in multiples of the 16 floats that a CPU takes at once.
    trunk_widths=(32, 48, 48, 64, 64, 160, 96, 96, 96, 256, 320),
    templates_read_search=False,
    psh_reads_second=True,
    appearance_width=64,
)
PRESETS = {preset.name: preset for preset in (ONBOARD, PAPER)}
