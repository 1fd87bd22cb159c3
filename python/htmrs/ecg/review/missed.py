"""Looking for the beats that the detector missed."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import signal

from htmrs.ecg import stretches
from htmrs.ecg.detection import Chunk
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_median
from htmrs.ecg.recording import Recording
from htmrs.ecg.stretches import Stretches

# A shape reaches this many seconds to each side, which holds a broad QRS complex.
_REACH = 0.1
# Shapes are compared at about this rate in Hz.
_RATE = 120
APART = 0.25
"""No beat is sought closer to another than this many seconds, which is 240 a minute."""
# The correlation of a twin, and that of a usual beat in noise. Both are within this factor in size.
_TWIN, _USUAL, _SIZE = 0.85, 0.75, 2
# An interval may hide a twin if it is this long against those around it, or against the one that
# hid the beat. Those most like that one are searched, which bounds the work.
_LONG, _AS_LONG, _MOST_INTERVALS, _LONGEST_SECONDS = 1.3, 0.8, 40, 6
# The detector gets this many seconds of context. Signal is read ten minutes at a time.
_MARGIN, _SECONDS_A_READ = 10, 600


def twins(
    recording: Recording, r_peaks: NDArray[np.int64], rr: Floats, sample: int
) -> NDArray[np.int64]:
    """Where the long ones of the intervals `rr` hold the shape at `sample`, best match first."""
    if len(r_peaks) < 2:
        return np.empty(0, np.int64)
    rr, place = np.nan_to_num(rr), r_peaks.searchsorted(sample)
    hid, lengths = rr[place : place + 2].sum(), rr / running_median(rr, 9).clip(APART)
    long = np.flatnonzero((lengths > _LONG) | (rr > _AS_LONG * hid))
    long = long[(rr[long] > 0) & (rr[long] < _LONGEST_SECONDS)]
    length = max(lengths[place : place + 2].sum(), 1)
    unlike = np.abs(np.log(rr[long] / max(hid, APART))) + np.abs(np.log(lengths[long] / length))
    long = long[np.argsort(unlike, kind="stable")[:_MOST_INTERVALS]]
    apart = round(APART * recording.fs)
    spans = np.column_stack([r_peaks[long - 1] + apart, r_peaks[long] - apart])
    return _lookalikes(recording, [sample], spans, _TWIN)


def beats_in(recording: Recording, spans: Stretches, usual: Sequence[int]) -> NDArray[np.int64]:
    """The beats in stretches that were thought to have none, in order.

    Where the detector gives up, they are the places that look like one of the `usual` beats.
    """
    fs, found = recording.fs, [np.empty(0, np.int64)]
    step, margin = round(_SECONDS_A_READ * fs), round(_MARGIN * fs)
    for first, last in stretches.union(spans + np.array([-margin, margin])).tolist():
        for start in range(first + margin, last - margin, step):
            begin, end = max(start - margin, 0), min(start + step + margin, last, len(recording))
            wanted = stretches.overlap(spans, np.array([[start, start + step]]))
            chunk = Chunk.of(recording.window(begin, end), fs)
            r_peaks = chunk.r_peaks + begin
            given_up = stretches.overlap(wanted, chunk.unreadable + begin)
            found.append(r_peaks[stretches.covers(wanted, r_peaks)])
            found.append(_lookalikes(recording, usual, given_up, _USUAL))
    return np.unique(np.concatenate(found))


def _lookalikes(
    recording: Recording, samples: Sequence[int], spans: Stretches, least: float
) -> NDArray[np.int64]:
    """The places in `spans` that correlate by `least` with a beat at `samples`, best first."""
    step = max(round(recording.fs / _RATE), 1)
    points = math.ceil(_REACH * recording.fs / step)
    reach, apart = points * step, APART * recording.fs / step

    def shapes(start: int, stop: int) -> NDArray[np.float64]:
        """A row for every `step`th sample, with each lead's level taken out."""
        window = recording.window(start - reach - step, stop + reach + step).astype(np.float64)
        # Averaging keeps noise and hum from folding into the slower rate.
        window = sliding_window_view(window, 2 * step + 1, axis=0)[::step].mean(axis=2)
        around = sliding_window_view(window, 2 * points + 1, axis=0)
        rows = np.nan_to_num(around - around.mean(axis=2, keepdims=True), copy=False)
        return np.asarray(rows.reshape(len(rows), -1))

    templates = np.concatenate([shapes(sample, sample + 1) for sample in samples])
    wanted, places, scores = np.linalg.norm(templates, axis=1) + 1e-9, [], []
    for start, stop in spans[spans[:, 0] < spans[:, 1]].tolist():
        rows = shapes(start, stop)
        sizes = np.linalg.norm(rows, axis=1, keepdims=True)
        alike = (sizes < wanted * _SIZE) & (sizes > wanted / _SIZE)
        score = (alike * (rows @ templates.T) / (sizes * wanted + 1e-9)).max(axis=1)
        peaks = signal.find_peaks(score, height=least, distance=max(apart, 1))[0]
        places += (start + step * peaks).tolist()
        scores += score[peaks].tolist()
    return np.array(places, np.int64)[np.argsort(scores)[::-1]]
