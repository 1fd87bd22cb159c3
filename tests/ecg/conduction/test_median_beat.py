import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from htmrs import ecg
from htmrs.ecg.conduction import median_beat
from htmrs.ecg.conduction.median_beat import BEFORE, RATE, median_beats
from htmrs.ecg.conduction.qrs_width import qrs_bounds, spatial_velocity


def bells(width, fs):
    """Ten beats a second apart, and their R peaks."""
    times = np.arange(10 * fs) / fs % 1 - 0.5
    return np.cos(np.pi * (times / width).clip(-0.5, 0.5)) ** 2, np.arange(10) * fs + fs // 2


@pytest.mark.parametrize("fs", [128, 500, 2000])
@pytest.mark.parametrize("width", [0.08, 0.12, 0.18])
def test_the_width_of_a_complex_at_any_rate(width, fs):
    signal, r_peaks = bells(width, fs)
    beats = median_beats(ecg.Recording(signal, fs), [r_peaks])
    [onset], [end] = qrs_bounds(spatial_velocity(beats.waves))
    assert (end - onset) / RATE == pytest.approx(width, abs=0.017)


def test_a_spike_is_set_apart_from_the_waves():
    signal, r_peaks = bells(0.16, 500)
    plain = median_beats(ecg.Recording(signal, 500), [r_peaks])
    signal[r_peaks - 50] += 5
    paced = median_beats(ecg.Recording(signal, 500), [r_peaks])
    np.testing.assert_allclose(paced.waves, plain.waves, atol=0.01)
    assert paced.spikes[0, 0, BEFORE - 25] == pytest.approx(10)


def test_each_lead_has_the_beats_during_which_it_is_there():
    signal, r_peaks = bells(0.1, 500)
    leads = np.full((len(signal), 3), np.nan)
    leads[:1400, 0], leads[2500:3750, 1] = signal[:1400], signal[2500:3750] + 3
    beats = median_beats(ecg.Recording(leads, 500), [r_peaks])
    assert beats.present.tolist() == [[True, True, False]]
    np.testing.assert_allclose(beats.waves[0, 0], beats.waves[0, 1], atol=0.01)
    assert not beats.waves[0, 2].any()


@pytest.mark.filterwarnings("ignore:All-NaN")
@given(arrays(np.float32, (2, 5, 3), elements=st.sampled_from([np.nan, -1, 0, 2, 7])))
def test_the_fast_median_is_numpys(values):
    np.testing.assert_array_equal(median_beat._median(values), np.nanmedian(values, axis=1))
