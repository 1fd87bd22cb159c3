from pathlib import Path

import pytest

import htmrs
from htmrs import ecg

STORED = Path(__file__).parents[2] / "stored"
GENERAL = STORED / "beats-named-features-v1.htmrs"


@pytest.fixture(scope="session")
def stored():
    return STORED


@pytest.fixture(scope="session")
def general():
    """A model that stays as it is, and that mistakes this patient's broad normal beats."""
    return htmrs.load(GENERAL)


@pytest.fixture
def start(visit, general):
    """Starts a review of the first visit."""

    def make(**changes):
        usual = {"recording": visit.recording, "model": general, "beats": visit.beats}
        return ecg.Review(**usual | changes)

    return make
