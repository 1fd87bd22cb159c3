"""A file's samples as a recording in millivolts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.recording import Recording, check_rate
from htmrs.io.channels import Samples, millivolts_in

_PROBES, _PROBE_LENGTH = 16, 1 << 14


def as_recording(samples: Samples, names: Sequence[str] | None) -> Recording:
    """Leads whose unit is blank, or no voltage, get the one that their size suggests."""

    def fetch(start: int, stop: int) -> NDArray[np.float32]:
        values = samples.fetch(start, stop)
        for columns, gain in scaled:
            with np.errstate(over="ignore"):
                values[:, columns] *= gain
        return values

    fs = check_rate(samples.fs)
    stated = [millivolts_in(channel.unit) for channel in samples.channels]
    recording = Recording.on_demand(fetch, (samples.length, len(stated)), fs, names)
    recording.start, recording.notes = samples.start, samples.notes
    unstated = [lead for lead, gain in enumerate(stated) if gain is None]
    recording.estimated_unit = _likely_unit(samples, unstated) if unstated else None
    gains = np.array([gain or millivolts_in(recording.estimated_unit or "") for gain in stated])
    # numpy is slow along short rows, so leads are scaled all as one, or else one by one.
    groups = list(enumerate(gains)) if np.ptp(gains) else [(slice(None), gains[0])]
    scaled = [(columns, gain) for columns, gain in groups if gain != 1]
    return recording


def _likely_unit(samples: Samples, leads: list[int]) -> str:
    """The unit of leads for which the file names none. An ECG spans about one millivolt."""
    probes = np.concatenate([probe[:, leads] for probe in samples.probes(_PROBE_LENGTH, _PROBES)])
    for lead in np.where(np.isinf(probes), np.nan, probes).astype(np.float64).T:
        # Flat stretches and dead leads say nothing of the unit.
        moving = lead[1:][np.abs(np.diff(lead)) > 0]
        if len(moving):
            span = np.ptp(np.quantile(moving, [0.005, 0.995]))
            return "V" if span < 0.03 else "µV" if span > 30 else "mV"
    return "mV"
