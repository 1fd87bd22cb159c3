from dataclasses import dataclass

import numpy as np
import pytest
import wfdb
from scipy.signal import resample_poly

from htmrs import ecg
from htmrs.ecg.features.windows import BEFORE, RATE


@dataclass
class Trace:
    """A simulated lead at 360 Hz, and the samples of its beats."""

    signal: np.ndarray
    beats: np.ndarray

    def at(self, fs):
        return resample_poly(self.signal, fs, RATE)

    def has(self, found, fs=RATE, outside=(0, 0)):
        """Whether `found` are the beats, to 25 ms, but for those between two seconds."""
        times = self.beats / RATE
        times = times[(times < outside[0]) | (times >= outside[1])]
        return len(found) == len(times) and np.allclose(found / fs, times, atol=0.025, rtol=0)


@pytest.fixture(scope="session")
def simulate():
    """Makes a trace with normal beats at the given seconds."""
    shape = np.median(ecg.simulate_beats(50, "N", random_state=0).windows, axis=0)

    def make(times, seconds):
        beats = np.rint(np.asarray(times) * RATE).astype(int)
        pulses = np.bincount(beats, minlength=round(seconds * RATE))
        signal = np.convolve(pulses, shape)[BEFORE:][: len(pulses)]
        return Trace(signal + np.random.default_rng(0).normal(0, 0.01, len(signal)), beats)

    return make


@pytest.fixture(scope="session")
def minute(simulate):
    return simulate(np.arange(0.5, 60, 0.8), 60)


@pytest.fixture
def write_record(tmp_path):
    """Writes signals shaped (samples, channels) as a WFDB record, and gives its path."""

    def write(signals, names, units="mV", name="record", **fields):
        count = len(names)
        units = [units] * count if isinstance(units, str) else units
        fields = {"fmt": ["16"] * count, "write_dir": str(tmp_path)} | fields
        wfdb.wrsamp(name, RATE, units, names, p_signal=signals.reshape(-1, count), **fields)
        return tmp_path / name

    return write
