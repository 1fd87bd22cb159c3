"""What a channel looks like by its samples alone, whatever their unit and sign.

Fibrillation and asystole have no QRS complex, so the lack of one proves nothing. A channel is no
ECG only if it looks like something else. The thresholds were set on every other record of vfdb,
mitdb, cinc2015, cinc2017, ptbxl and the Bonn EEG. Two were then changed, so that no 20 s of any
record of vfdb look like anything else.
"""

from enum import Enum
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

PROBE_S = 20
"""The length of the stretches on which the thresholds were set."""
# Under this many seconds, a stretch may hold one beat or none.
_SHORTEST_S = 3
# The rate at which shapes are compared, in Hz, and in samples: half a beat, and a peak's leeway.
_RATE, _HALF_BEAT, _LEEWAY = 100, 25, 4


class Look(Enum):
    """Each value ends a sentence that starts with the channel's name."""

    QRS = "shows QRS complexes"
    BROAD = "shows fast, broad complexes"
    UNCLEAR = "shows no clear QRS complexes"
    FLAT = "is flat"
    STEPS = "looks like a counter or a switch"
    SINE = "is a sine wave"
    NOISE = "looks like the noise of an idle port"
    SLOW = "looks like breathing or drift"
    PULSE = "looks like a pressure or pulse wave"
    EEG = "looks like EEG or noise"

    @property
    def may_be_ecg(self) -> bool:
        return self in (Look.QRS, Look.BROAD, Look.UNCLEAR)


def look_of(values: NDArray[np.floating], fs: float, *, seek_qrs: bool = True) -> Look:
    """Judge up to `PROBE_S` seconds of one channel, shaped (samples,), with NaN in gaps.

    Without `seek_qrs` it is quicker, and complexes may be called unclear.
    """
    present = values[np.isfinite(values)].astype(np.float64)
    if not len(present) or not np.ptp(present):
        return Look.FLAT
    if len(present) < _SHORTEST_S * fs:
        return Look.UNCLEAR
    if _is_made_of_lines(present, fs):
        return Look.STEPS
    if np.ptp(present) < 3.5 * np.abs(steps := np.diff(present))[steps != 0].min():
        return Look.NOISE
    # A converter that overflows wraps round, which gives a smooth wave steep edges.
    wraps = np.abs(steps).max() > 0.9 * (span := np.ptp(present))
    if wraps and _Probe(np.unwrap(present, period=span), fs).is_pulse():
        return Look.PULSE
    probe = _Probe(present, fs)
    if not seek_qrs and probe.is_peaked():
        return Look.UNCLEAR
    rules = {
        Look.QRS: probe.has_qrs,
        Look.SINE: probe.is_sine,
        Look.NOISE: probe.is_white,
        Look.SLOW: probe.is_slow,
        Look.PULSE: probe.is_pulse,
        Look.EEG: probe.is_eeg,
        Look.BROAD: probe.is_broad_tachycardia,
    }
    return next((look for look, holds in rules.items() if holds()), Look.UNCLEAR)


def _is_made_of_lines(values: NDArray[np.float64], fs: float) -> bool:
    """Whether it keeps one slope but for a few jumps a second, as squares and sawteeth do."""
    slopes = np.diff(values)
    corners = np.abs(np.diff(slopes)) > 0.01 * np.abs(slopes).max()
    if corners.mean() * fs > 20 or sliding_window_view(corners, 5).all(axis=1).any():
        return False
    # A smooth wave that is sampled fast has no corners either, but its slope keeps changing.
    return bool((np.abs(slopes - np.median(slopes)) <= 1e-4 * np.ptp(values) / fs).mean() > 0.9)


class _Probe:
    def __init__(self, values: NDArray[np.float64], fs: float) -> None:
        self._values, self._length = values, int(len(values) * _RATE / fs)
        # Level, faded ends keep a step between them out of the spectrum.
        edge = int(fs / 5)
        level = values - np.linspace(values[:edge].mean(), values[-edge:].mean(), len(values))
        level[:edge] *= (fade := np.hanning(2 * edge)[:edge])
        level[-edge:] *= fade[::-1]
        self._spectrum = np.fft.rfft(level)[: self._length // 2 + 1]
        self._hz = np.arange(len(self._spectrum)) * (fs / len(values))
        self._power = np.abs(self._spectrum) ** 2 + np.finfo(np.float32).tiny

    def is_peaked(self) -> bool:
        """More so than any of the other signals."""
        return self._kurtosis > 10

    def has_qrs(self) -> bool:
        """Brief steep waves of one shape, with calm between them."""
        is_steep = self._share(8, 20) > 0.04 and self._kurtosis > 6.3
        # Monitors mark each breath with a spike, and breaths are fewer than beats.
        marks_breaths = self._kurtosis > 50 and self._share(0.1, 1) > 3
        return is_steep and not marks_breaths and self._prominence > 8 and self._similarity > 0.88

    def is_sine(self) -> bool:
        """All but white noise lies at one frequency, more exactly than in any flutter."""
        centred = self._values - self._values.mean()
        power = np.abs(np.fft.rfft(centred * np.hanning(len(centred)))) ** 2
        peak = int(power.argmax())
        tone = power[max(peak - 6, 0) : peak + 7].sum()
        # The median of the power of noise is ln 2 of its mean.
        noise = np.median(power) / np.log(2) * len(power)
        rest = power.sum() - tone
        hz = peak * self._hz[1]
        # Asystole may drift slowly and evenly. Hum may be far stronger than the ECG under it.
        leeway = 0.002 if hz < 45 else 1e-5
        return bool(hz > 0.6 and rest < tone and rest < 1.2 * noise + leeway * tone)

    def is_white(self) -> bool:
        """As strong at one frequency as at another. Asystole has the drift of the body in it."""
        is_even = self._share(0.1, 5) < 0.35 and self._share(13, 30) > 0.4
        return is_even and self._kurtosis < 4.5 and self._similarity < 0.9

    def is_slow(self) -> bool:
        """Asystole may drift as widely, but has faint fast waves or noise on top."""
        return self._share(0.1, 1) > (30 if self._share(13, 20) < 0.001 else 3000)

    def is_pulse(self) -> bool:
        """Smooth waves at a heart's rate, which mostly rise much faster than they fall."""
        if self._share(0.5, 2.5) < 0.3 or self.is_peaked():
            return False
        lopsided = self._lopsidedness > 0.55
        return self._share(13, 20) < (0.0015 if lopsided else 0.0003) and self._similarity > 0.8

    def is_eeg(self) -> bool:
        """Never calm, with little drift, and with faster waves than fibrillation has."""
        fibrillation = self._share(2.5, 8)
        is_fast = self._share(13, 20) > (0.05 if fibrillation > 0.6 else 0.025) * fibrillation
        # A rodent's narrow complexes are never calm either, but reach far higher.
        fades = self._share(30, 45) < self._share(13, 20) * 0.7
        if not (is_fast and fades) or self._kurtosis > 5 or self._share(0.1, 1) > 0.8:
            return False
        return self._similarity < (0.97 if self._prominence < 3 else 0.9)

    def is_broad_tachycardia(self) -> bool:
        """One wave at 120 to 300 a minute: steeper and less lopsided than a pulse, with no step."""
        is_broad = 0.015 < self._share(8, 20) < 0.1 and self._lopsidedness < 0.45
        if not is_broad or self._similarity < 0.97:
            return False
        slope, lags = self._slope, range(_RATE // 5, _RATE // 2 + 1)
        return bool(max(slope[lag:] @ slope[:-lag] for lag in lags) > 0.7 * len(slope))

    def _share(self, low: float, high: float) -> float:
        """The power in a band, over that from 1 to 30 Hz."""
        first, last, bottom, top = np.searchsorted(self._hz, [low, high, 1, 30])
        return float(self._power[first:last].sum() / self._power[bottom:top].sum())

    @cached_property
    def _slope(self) -> NDArray[np.float64]:
        """Of the band from 2 to 25 Hz, with a variance of 1."""
        hz = self._hz
        gain = 1j * hz * hz**4 / (hz**4 + 2**4) / (1 + (hz / 25) ** 8)
        slope = np.fft.irfft(self._spectrum * gain, self._length)
        return np.asarray(slope / (slope.std() or 1))

    @cached_property
    def _lopsidedness(self) -> float:
        """From 0 for waves that rise and fall alike, to 1 for a sawtooth."""
        return float(abs((self._slope**3).sum()) / (np.abs(self._slope) ** 3).sum())

    @cached_property
    def _kurtosis(self) -> float:
        return float(np.square(np.square(self._slope)).mean())

    @cached_property
    def _envelope(self) -> NDArray[np.float64]:
        return np.sqrt(np.convolve(self._slope**2, np.hanning(12), "same"))

    @cached_property
    def _peaks(self) -> NDArray[np.intp]:
        """The envelope's highest, as many as a heart at 36 a minute has beats."""
        around = sliding_window_view(self._envelope[_LEEWAY:-_LEEWAY], 2 * _HALF_BEAT + 1)
        peaks = np.flatnonzero(around.argmax(axis=1) == _HALF_BEAT) + _HALF_BEAT + _LEEWAY
        return peaks[np.argsort(-self._envelope[peaks])[: max(3, int(0.6 * self._length / _RATE))]]

    @cached_property
    def _prominence(self) -> float:
        """How many times higher the peaks are than the calmest quarter."""
        if not len(self._peaks):
            return 1
        calm = np.sort(self._envelope)[self._length // 4]
        return float(np.median(self._envelope[self._peaks]) / max(calm, 1e-9))

    @cached_property
    def _similarity(self) -> float:
        """The typical correlation of a peak's wave with the one that is most like it."""
        if len(self._peaks) < 2:
            return 0
        shifts = np.arange(-_LEEWAY, _LEEWAY + 1) - _HALF_BEAT
        waves = sliding_window_view(self._slope, 2 * _HALF_BEAT + 1)[self._peaks[:, None] + shifts]
        waves /= np.linalg.norm(waves, axis=2, keepdims=True) + 1e-30
        correlations = (waves @ waves[:, _LEEWAY].T).max(axis=1)
        np.fill_diagonal(correlations, -1)
        return float(np.median(correlations.max(axis=0)))
