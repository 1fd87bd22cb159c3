import numpy as np
import pytest

from htmrs import ecg
from htmrs.ecg.io.reference import BEAT_SYMBOLS
from htmrs.evaluation.beats import ec57


@pytest.mark.parametrize(("label", "symbols"), [("N", "NLRB"), ("S", "AaJSejn"), ("V", "VEr")])
def test_beats_have_the_classes_of_bxb(label, symbols):
    samples, count = 360 * (301 + np.arange(len(symbols))), len(symbols)
    sure, nowhere = np.ones((count, 1), np.float32), np.empty((0, 2), int)
    result = ecg.Annotation(samples, np.full(count, label), sure, (label,), nowhere, 360)
    assert np.trace(ec57.compare(samples, np.array(list(symbols)), result).counts) == count


def test_every_beat_symbol_has_a_class():
    assert set(ec57.BXB) == BEAT_SYMBOLS
