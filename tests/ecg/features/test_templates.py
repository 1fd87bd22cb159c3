"""The comparison with the usual beat, against a plain statement of it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import percentile_filter
from scipy.signal import detrend

from htmrs import _core

P, LATE_P, QRS, T = slice(6, 25), slice(9, 25), slice(22, 44), slice(44, 72)


def centred(points):
    return points - points.mean()


def energy(points):
    return points @ points


def correlation(a, b, faint):
    return a @ b / np.sqrt((energy(a) + faint) * (energy(b) + faint))


def filled(wave, missing):
    return np.where(missing, 0 if missing.all() else wave[~missing].mean(), wave)


def usual_beats(beats, lateness, steady):
    fours = np.pad(steady, (0, 60), "symmetric")[: max(len(steady) // 60, 1) * 60].reshape(
        -1, 15, 4
    )
    own = [np.median([beats[f[lateness[f].argmax()]] for f in block], axis=0) for block in fours]
    firsts = (np.arange(len(own)) - 2).clip(0, max(len(own) - 5, 0))
    usual = np.median(np.take(own, firsts[:, None] + np.arange(5), axis=0, mode="wrap"), axis=1)
    sign = np.sign(sum(((wave[QRS] - np.median(wave[QRS])) ** 3).sum() for wave in usual))
    gains = sign / np.sqrt([energy(centred(wave[QRS])) for wave in usual])
    return usual * gains[:, None], gains


def compare_lead(windows, intervals, lateness, steady):
    missing = np.isnan(windows)
    beats = detrend([filled(*own) for own in zip(windows, missing, strict=True)])
    usuals, gains = usual_beats(beats, lateness, steady)
    for number, gaps in enumerate(missing):
        block = np.clip((np.sum(steady <= number) - 1) // 60, 0, len(usuals) - 1)
        usual, slope = usuals[block], np.gradient(usuals[block])
        departure = filled(beats[number] * gains[block] - usual, gaps)
        beat = usual + departure
        departure -= slope * np.clip(departure[QRS] @ slope[QRS] / energy(slope[QRS]), -0.7, 0.7)
        expected = beat - departure
        before = usual.take(np.arange(80)[P] + round(intervals[number] * 100), mode="clip")
        bare, usual_p = detrend(beat[P] - before), detrend(expected[P])
        measures = [
            not gaps[QRS].any(),
            *(
                correlation(centred(beat[part]), centred(expected[part]), faint)
                for part, faint in ((P, 1e-3), (QRS, 1e-4), (T, 1e-2))
            ),
            *(energy(centred(departure[part])) for part in (P, QRS)),
            *(energy(detrend(wave[LATE_P])) for wave in (departure, expected)),
            *(energy(form(wave[QRS])) for wave in (beat, expected) for form in (centred, np.diff)),
            correlation(bare, usual_p, 1e-3),
            energy(bare - usual_p),
        ]
        yield np.concatenate([beat[18:66], departure[4:72], centred(beat[16:64:2]), measures])


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.sampled_from([1, 3, 61, 130, 430]), st.integers(1, 2), st.integers(0, 99))
def test_beats_departures_and_measures_match(count, leads, seed):
    rng = np.random.default_rng(seed)
    spike = np.exp(-(((np.arange(80) - 32) / 3) ** 2)) * rng.choice([-2, 3], (leads, 1))
    windows = (spike + rng.normal(0, 0.3, (count, leads, 80))).astype(np.float32)
    for beat in rng.integers(count, size=count // 10):
        windows[beat, 0, : rng.integers(1, 100)] = np.nan
    intervals = rng.integers(20, 150, count).astype(np.float32) / 100
    lateness = rng.random(count, np.float32)
    steady = np.union1d(np.flatnonzero(rng.random(count) < 0.9), count - 1)

    tables, _ = _core.compare_with_template(windows, intervals, lateness, steady.astype(np.uintp))
    found = np.concatenate(
        [table.reshape(count, leads, -1) for table in tables[:3]]
        + [table.reshape(-1, leads, count).T for table in tables[3:]],
        axis=2,
    )
    by_lead = [compare_lead(lead, intervals, lateness, steady) for lead in windows.swapaxes(0, 1)]
    waves, outlines, measures = np.split(np.array([*map(list, by_lead)]), [116, 140], axis=2)
    noise = percentile_filter(measures[..., 4:5] + measures[..., 5:6], 25, (1, 9, 1))
    trust = measures[..., :1] / (noise + 0.01)
    trust /= trust.sum(axis=0) + 1e-20
    expected = np.dstack([waves * trust, outlines * np.sqrt(trust), measures, noise, trust])
    np.testing.assert_allclose(found, expected.swapaxes(0, 1), atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize(("count", "odd"), [(1, 1), (2, 0), (17, 17), (40, 9), (1100, 30)])
def test_the_nearest_beat_is_next_to_it_or_odd(count, odd):
    rng = np.random.default_rng(count)
    outlines = rng.normal(size=(count, 2, 24)).astype(np.float32)
    odd, beats = rng.choice(count, odd, replace=False), np.arange(count)
    units = outlines.reshape(count, -1) / np.linalg.norm(outlines, axis=(1, 2))[:, None]
    apart = np.abs(beats - beats[:, None])
    expected = np.where((apart == 1) | np.isin(beats, odd) & (apart > 0), units @ units.T, -1)
    found = _core.nearest_correlations(outlines, odd.astype(np.uintp))
    np.testing.assert_allclose(found, expected.max(axis=1), atol=1e-5)


@pytest.mark.parametrize(("points", "steady"), [(80, []), (80, [3]), (80, [1, 0]), (79, [0])])
def test_arrays_that_do_not_fit_are_refused(points, steady):
    ones = np.ones(3, np.float32)
    with pytest.raises(ValueError, match=r"expected|does not fit"):
        _core.compare_with_template(
            np.ones((3, 1, points), np.float32), ones, ones, np.array(steady, np.uintp)
        )
