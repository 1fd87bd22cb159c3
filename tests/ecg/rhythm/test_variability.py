from dataclasses import asdict, replace

import numpy as np
import pytest

from htmrs import ecg

FS = 256


def wavering(ectopic_every=None):
    """Half an hour of beats, whose rate sways with the breath and drifts."""
    k = np.arange(2240)
    rr = 0.8 + 0.06 * np.sin(1.3 * k) + 0.1 * np.sin(k / 170) + 0.02 * np.sin(k * k)
    samples, labels = np.rint(rr.cumsum() * FS).astype(int), np.full(len(k), "N")
    if ectopic_every:
        labels[7::ectopic_every] = "V"
        samples[7::ectopic_every] -= FS // 4
    sure = (labels[:, None] == ["N", "V"]).astype(np.float32)
    return ecg.Annotation(samples, labels, sure, ("N", "V"), np.empty((0, 2), int), FS)


# From NeuroKit2 0.3.0: hrv_time and hrv_nonlinear, given the NN intervals and their times.
@pytest.mark.parametrize(
    ("ectopic_every", "expected"),
    [
        (None, [801.435, 83.14, 56.212, 49.576, 58.782, 39.757, 110.642]),
        (23, [801.343, 83.207, 56.376, 49.743, 58.734, 39.874, 110.763]),
    ],
)
def test_the_measures_are_those_of_neurokit(ectopic_every, expected):
    count, *measures = asdict(ecg.Findings(wavering(ectopic_every)).variability).values()
    assert count == 2239 - (2 * len(range(7, 2240, ectopic_every)) if ectopic_every else 0)
    assert measures == pytest.approx(expected, abs=1e-3)


def test_only_sinus_rhythm_has_nn_intervals():
    beats = wavering()
    cuts = beats.times[[100, 300]] - 0.3
    names = [("sinus", 0, cuts[0]), ("af", *cuts), ("sinus", cuts[1], 1900)]
    beats = replace(beats, rhythms=tuple(ecg.Episode(*name) for name in names))
    expected = np.append(np.diff(beats.times[:100]), np.diff(beats.times[300:]))
    np.testing.assert_allclose(beats.nn_intervals, expected)


def test_too_few_intervals_give_no_measure():
    beats = replace(wavering(), rhythms=(ecg.Episode("af", 0, 1900),))
    assert set(asdict(ecg.Findings(beats).variability).values()) == {0, None}
