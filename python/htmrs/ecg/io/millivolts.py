"""A file's samples as a recording in millivolts."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.io.waveform import PROBE_S, Look, look_of
from htmrs.ecg.recording import ARBITRARY_UNIT, Fetch, Recording, check_rate
from htmrs.io.channels import Samples, millivolts_in

_PROBES, _PROBE_LENGTH = 16, 1 << 14
# In mV, the least that a tall second of an ECG spans, for each guess. A converter's counts pass for
# µV, so that guess is trusted least. Too high a limit enlarges the P waves of a true standstill.
_SMALLEST = {"V": 0.12, "mV": 0.12, "µV": 0.8}
# The most that a middling second spans. The limits were chosen on DS1, and on two folds of vfdb and
# cinc2015.
_LARGEST = 10.0
# The size that values are given. Counts have one sign; with both, they may be a truly small ECG.
_USUAL, _MODEST = 2.0, 1.2
# The quantiles of a tall second, which most often has no artefact, and of the tallest. Seconds
# under this share of those are left out, as a standstill or an idle recorder.
_TALL, _TALLEST, _IDLE = 0.9, 0.99, 0.15
# So many stretches of a lead are searched for beats.
_LOOKS = 16
_NO_SCALE = (
    "No unit is given, and the values have no usual size in V, mV or µV. They were scaled to that "
    "of an ECG, so the true scale is unknown."
)


def as_recording(samples: Samples, names: Sequence[str] | None) -> Recording:
    """Leads whose unit is blank, or no voltage, get the one that their size suggests.

    If none suits them they get a usual size, since asystole is told by limits in millivolts.
    """
    fs = check_rate(samples.fs)
    stated = [millivolts_in(channel.unit) for channel in samples.channels]

    def in_millivolts(otherwise: float) -> Recording:
        fetch = _scaled(samples, np.array([gain or otherwise for gain in stated]))
        recording = Recording.on_demand(fetch, (samples.length, len(stated)), fs, names)
        recording.start, recording.notes = samples.start, samples.notes
        return recording

    if not (unstated := [lead for lead, gain in enumerate(stated) if gain is None]):
        return in_millivolts(1)
    probes = np.concatenate([x[:, unstated] for x in samples.probes(_PROBE_LENGTH, _PROBES)])
    leads = np.where(np.isinf(probes), np.nan, probes).astype(np.float64).T
    unit = _likely_unit(leads)
    gain = millivolts_in(unit) or 1
    recording = in_millivolts(gain)
    recording.estimated_unit = unit
    factor = _to_usual_size((gain * lead for lead in leads), round(fs), _SMALLEST[unit])
    # Without beats a trace has no usual size, and a flat one must stay flat.
    if factor and _shows_beats(samples, unstated, fs):
        recording, unscaled = in_millivolts(gain * factor), recording
        recording.estimated_unit, recording.unscaled = ARBITRARY_UNIT, unscaled
        recording.notes += (_NO_SCALE,)
    return recording


def _scaled(samples: Samples, gains: NDArray[np.float64]) -> Fetch:
    # numpy is slow along short rows, so leads are scaled all as one, or else one by one.
    groups = list(enumerate(gains)) if np.ptp(gains) else [(slice(None), gains[0])]
    scaled = [(columns, gain) for columns, gain in groups if gain != 1]

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        values = samples.fetch(start, stop)
        for columns, gain in scaled:
            with np.errstate(over="ignore"):
                values[:, columns] *= gain
        return values

    return fetch


def _likely_unit(leads: NDArray[np.float64]) -> str:
    """An ECG spans about one millivolt. Saved fingerprints depend on this rule."""
    for lead in leads:
        # Flat stretches and dead leads say nothing of the unit.
        moving = lead[1:][np.abs(np.diff(lead)) > 0]
        if len(moving):
            span = np.ptp(np.quantile(moving, [0.005, 0.995]))
            return "V" if span < 0.03 else "µV" if span > 30 else "mV"
    return "mV"


def _to_usual_size(
    leads: Iterable[NDArray[np.float64]], second: int, smallest: float
) -> float | None:
    """The factor that gives `leads` the size of an ECG; None if one has it, or if all are dead."""
    factors = []
    for lead in leads:
        # Second by second, since a converter's baseline can drift by far more than a beat.
        seconds = lead[: len(lead) // second * second].reshape(-1, second)
        spans = np.fmax.reduce(seconds, axis=1) - np.fmin.reduce(seconds, axis=1)
        if len(spans := np.sort(spans[spans > 0])):
            active = spans[spans > _IDLE * spans[int(_TALLEST * len(spans))]]
            middling, tall = spans[len(spans) // 2], active[int(_TALL * len(active))]
            if tall >= smallest and middling <= _LARGEST:
                return None
            wanted = _MODEST if tall < smallest and np.nanmin(lead) < 0 else _USUAL
            factors.append(wanted / (tall if tall < smallest else middling))
    return float(min(factors)) if factors else None


def _shows_beats(samples: Samples, leads: list[int], fs: float) -> bool:
    probes = samples.probes(round(PROBE_S * fs), _LOOKS)
    return any(look_of(x[:, lead], fs) in (Look.QRS, Look.BROAD) for x in probes for lead in leads)
