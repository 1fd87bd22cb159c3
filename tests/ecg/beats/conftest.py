import numpy as np
import pytest
import wfdb

from htmrs import ecg
from htmrs.ecg.features.windows import BEFORE, RATE


def simulated_patient(seed, beats=240, usual="N", episode=None):
    """The signal, marks and symbols of two leads at 360 Hz, with some early A and V beats.

    An `episode` is a slice of the beats, their symbol, and the seconds before each.
    """
    rng = np.random.default_rng(seed)
    symbols = np.full(beats, usual)
    ectopic = rng.choice(np.arange(4, beats - 2, 4), beats // 8, replace=False)
    symbols[ectopic] = rng.choice(["A", "V"], len(ectopic))
    intervals = rng.uniform(0.8, 1.0) * rng.normal(1, 0.015, beats)
    intervals[ectopic] *= 0.65
    intervals[ectopic + 1] *= np.where(symbols[ectopic] == "V", 1.35, 1.1)
    if episode:
        symbols[episode[0]], intervals[episode[0]] = episode[1:]
    marks = np.rint(intervals.cumsum() * RATE).astype(int)
    signal = rng.normal(0, 0.01, (marks[-1] + RATE, 2))
    for kind, own in ((usual, symbols != "V"), ("V", symbols == "V")):
        pulses = np.bincount(marks[own], minlength=len(signal))
        shapes = ecg.simulate_beats(2, kind, random_state=seed).windows
        for lead, shape in zip(signal.T, shapes, strict=True):
            shape = (shape - np.linspace(shape[0], shape[-1], len(shape))).astype(float)
            lead += np.convolve(pulses, shape)[BEFORE:][: len(signal)]
    return signal, marks, symbols


@pytest.fixture(scope="session")
def patient():
    return simulated_patient


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Six annotated WFDB records, two each with normal, LBBB and RBBB beats."""
    folder = tmp_path_factory.mktemp("records")
    for seed, usual in enumerate("NNLLRR"):
        signal, marks, symbols = simulated_patient(seed, usual=usual)
        fields = {"p_signal": signal, "fmt": ["16"] * 2, "write_dir": str(folder)}
        wfdb.wrsamp(f"p{seed}", RATE, ["mV"] * 2, ["II", "V1"], **fields)
        wfdb.wrann(f"p{seed}", "atr", marks, symbols.tolist(), write_dir=str(folder))
    return folder


@pytest.fixture(scope="session")
def trained(folder):
    return ecg.train(folder)
