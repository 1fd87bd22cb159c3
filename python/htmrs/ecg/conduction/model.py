"""The picture network that knows the shapes of the bundle branch blocks."""

from functools import cache
from pathlib import Path
from typing import Any

from htmrs.networks.image.network import Network
from htmrs.networks.level import Level, Sweep

DEFAULT_MODEL = Path(__file__).with_name("default.htmrs")
SHAPES = ("lbbb", "other", "paced", "rbbb")
"""Its classes, sorted."""
SETTINGS: dict[str, Any] = {
    "levels": [Level(6, 3, pool=2, groups=12)],
    "sweeps": Sweep.translations(1, frames=3),
    "centred": False,
    "paper": True,
    # A blank panel is a lead that was not recorded, and must not be filled in.
    "feedback": False,
    "landmarks": 256,
    "sharpness": 1.5,
    "ridge": 0.3,
}
"""For `Network` or `ImageClassifier`. They were chosen by cross-validation over patients."""


@cache
def default_network() -> Network:
    return Network.load(DEFAULT_MODEL)
