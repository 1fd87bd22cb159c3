"""A few seconds of trace around a moment, as the trace model sees them."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from htmrs import _core
from htmrs.ecg import stretches
from htmrs.ecg.detection import Chunk
from htmrs.ecg.features.neighbours import Floats

RATE, SECONDS = 64, 4
"""A window's rate in Hz, and its length."""
# Smoothing over 1/30 s removes hum, and evens out recorders' bandwidths.
_BLUR = 1 / 60
# A moving mean of this many points is the baseline, which leaves what is above about 1 Hz.
_BASELINE = 49
# In Hz: wander, motion and slow rhythms, fibrillation, its harmonics, and QRS complexes.
_BANDS = (0, 1.5, 3, 7, 13, 33)
# In mV: about one step of a coarse recorder. It keeps ratios finite on a flat lead.
_TINY = 0.004


class Windows(NamedTuple):
    """Each has two leads, the more peaked first. One lead stands for both."""

    waves: Floats
    """Shaped (windows, 2, points), without baseline, and each of a standard deviation of 1."""
    features: Floats
    """Shaped (windows, features, 1)."""

    @property
    def sizes(self) -> Floats:
        """The root mean square of each window's middle in its larger lead, in mV."""
        sizes: Floats = np.exp(self.features[:, :2, 0].max(axis=1))
        return sizes


def cut(
    signal: Floats, fs: float, centres: NDArray[np.int64], points: int, rate: float = RATE
) -> Floats:
    """The smoothed trace around each of `centres`, shaped (centres, leads, points); NaN in gaps."""
    settings = {"before": points // 2, "length": points, "spacing": fs / rate}
    settings |= {"blur": _BLUR * fs, "reach": 1e-3}
    return _core.segments(json.dumps(settings), signal, centres)[0]


def doubtful(chunk: Chunk) -> NDArray[np.bool_]:
    """For each second, whether the detector found anything but plain, organised beats near it.

    The limits were chosen on training records, to pass on nearly all fibrillation and little else.
    """
    seconds, evidence = int(np.ceil(len(chunk.signal) / chunk.fs)), chunk.evidence
    odd = (evidence["correlation"] < 0.88) | (evidence["credibility"] < 0)
    restless = evidence["floor"] > 0.11
    unusual = evidence["typicality"] < 0.6
    suspect = (_of_four(odd) >= 2) | (_of_four(restless) >= 3) | (_of_four(unusual) >= 3)
    middles = ((np.arange(seconds) + 0.5) * chunk.fs).astype(np.int64)
    silences = stretches.at_least(
        stretches.between(chunk.r_peaks, len(chunk.signal)), 2.5 * chunk.fs
    )
    marked = stretches.covers(stretches.union(chunk.unreadable, silences), middles)
    marked[(chunk.r_peaks[suspect] / chunk.fs).astype(int)] = True
    widened: NDArray[np.bool_] = ndimage.maximum_filter1d(marked, 3)
    return widened


def _of_four(where: NDArray[np.bool_]) -> NDArray[np.int8]:
    """For each beat, for how many of four around it `where` holds."""
    counts: NDArray[np.int8] = ndimage.convolve1d(
        where.astype(np.int8), np.ones(4), mode="constant"
    )
    return counts


def around(chunk: Chunk, seconds: NDArray[np.intp]) -> Windows:
    """The windows whose middles are these `seconds` of a chunk, or as near as its ends allow."""
    half, fs = SECONDS / 2, chunk.fs
    middles = np.clip(seconds + 0.5, half, len(chunk.signal) / fs - half)
    traces = _without_gaps(cut(chunk.signal, fs, (middles * fs).astype(np.int64), SECONDS * RATE))
    waves = traces - ndimage.uniform_filter1d(traces, _BASELINE)
    leads = _two_leads(waves)[..., None]
    traces, waves = (np.take_along_axis(x, leads, axis=1) for x in (traces, waves))
    middle = waves[..., RATE:-RATE]
    sizes, middle_sizes = _size(waves), _size(middle)
    waves, middle = waves / sizes[..., None], middle / middle_sizes[..., None]
    features = [
        np.log(middle_sizes),
        np.log(middle_sizes / sizes),
        np.log(_size(traces - traces.mean(axis=2, keepdims=True)) / sizes),
        *_texture(waves),
        *_texture(middle),
        _beats(chunk, middles, half),
        _beats(chunk, seconds + 0.5, half / 2),
        _against_the_patient(chunk, middles, middle_sizes.max(axis=1)),
    ]
    return Windows(waves, np.concatenate(features, axis=1, dtype=np.float32)[..., None])


def _without_gaps(traces: Floats) -> Floats:
    """Centred on zero, which also fills the gaps. Values that no recorder gives are cut off."""
    known = np.isfinite(traces)
    traces = np.where(known, traces.clip(-1e6, 1e6), 0)
    means = traces.sum(axis=2, keepdims=True) / known.sum(
        axis=2, keepdims=True, dtype=np.float32
    ).clip(1)
    return np.where(known, traces - means, 0)


def _size(waves: Floats) -> Floats:
    sizes: Floats = np.sqrt(np.vecdot(waves, waves) / waves.shape[-1] + _TINY**2)
    return sizes


def _peakedness(waves: Floats) -> Floats:
    """The logarithm of the kurtosis: 0.4 for a sine, 1.1 for noise, and more for QRS complexes."""
    squares = waves * waves
    peakedness: Floats = np.log(
        _size(squares) ** 2 / (squares.mean(axis=-1) ** 2 + 1e-9) + 1e-3
    ).clip(0, 4)
    return peakedness


def _two_leads(waves: Floats) -> NDArray[np.intp]:
    """Of the live leads, the two at a quarter and at half of the way down from the most peaked.

    So among twelve leads, a few loose or popping ones are passed over.
    """
    slopes = np.diff(waves)
    live = _size(waves) > 2 * _TINY
    order = np.argsort(np.where(live, -_peakedness(slopes / _size(slopes)[..., None]), 1), axis=1)
    return np.take_along_axis(order, live.sum(axis=1, keepdims=True) // np.array([4, 2]), axis=1)


def _texture(waves: Floats) -> list[Floats]:
    """How peaked, how even, how fast and how periodic each of the `waves` is."""
    points, slopes = waves.shape[-1], np.diff(waves)
    slopes /= _size(slopes)[..., None]
    magnitude, steepness = np.abs(waves), np.abs(slopes)
    spectrum = fft.rfft(waves, 2 * points)
    power = spectrum.real**2 + spectrum.imag**2 + 1e-6
    power /= power.sum(axis=2, keepdims=True)
    per_hertz = 2 * points / RATE
    bands = np.add.reduceat(power, (np.array(_BANDS[:-1]) * per_hertz).astype(int), axis=2)
    likeness = fft.irfft(power) * points
    # From 500 down to 100 a minute, and slower.
    fast, slow = likeness[..., 8:39], likeness[..., 39:100]
    loudness = _size(waves.reshape(*waves.shape[:2], points // (RATE // 2), RATE // 2))
    return [
        _peakedness(waves),
        _peakedness(slopes),
        np.abs(np.vecdot(waves * waves, waves) / points) ** 0.5,
        (steepness < 0.3).mean(axis=2, dtype=np.float32),
        magnitude.mean(axis=2),
        np.log(loudness.min(axis=2) / loudness.max(axis=2)),
        np.log(power.argmax(axis=2) / per_hertz + 1),
        np.log(np.vecdot(power, power)),
        fast.max(axis=2),
        likeness[..., :20].min(axis=2),
        slow.max(axis=2),
        *np.sqrt(bands).transpose(2, 0, 1),
    ]


def _beats(chunk: Chunk, middles: NDArray[np.floating], reach: float) -> Floats:
    """The rate and evenness of the beats within `reach` seconds, and their mean evidence."""
    times, evidence = chunk.r_peaks / chunk.fs, chunk.evidence
    first, last = times.searchsorted(middles - reach), times.searchsorted(middles + reach)
    log_rr = np.log(np.diff(times, prepend=times[:1] - 1).clip(0.1))
    # Each with the value that it has where there is no beat.
    values = [
        (np.abs(np.diff(log_rr, prepend=log_rr[:1])).clip(0, 0.6) ** 0.5, 0.8),
        (evidence["height"].clip(0, 2), 0.5),
        (evidence["floor"].clip(0, 0.4), 0.25),
        (evidence["rival"].clip(0, 1.2), 0.8),
        (np.sqrt(np.abs(1 - evidence["correlation"])), 0.6),
        (evidence["typicality"], 0.3),
        (evidence["credibility"], -3),
    ]
    sums = np.pad([value for value, _ in values], [(0, 0), (1, 0)]).cumsum(axis=1)
    counts = (last - first)[:, None]
    means = (sums[:, last] - sums[:, first]).T / counts.clip(1)
    return np.hstack([counts / reach, np.where(counts, means, [absent for _, absent in values])])


def _against_the_patient(chunk: Chunk, middles: NDArray[np.floating], sizes: Floats) -> Floats:
    """The size of each window's middle against that of the 21 nearest beats."""
    if not len(chunk.r_peaks):
        return np.full((len(middles), 1), -1.5, np.float32)
    nearest = chunk.r_peaks.searchsorted(middles * chunk.fs)[:, None] + np.arange(-10, 11)
    amplitudes = np.pad(chunk.evidence["amplitude"], 11, mode="symmetric")[nearest + 11]
    ratios: Floats = np.log(sizes / (np.median(amplitudes, axis=1) + _TINY)).clip(-4, 1)
    return ratios[:, None]
