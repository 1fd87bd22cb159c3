"""Strips as other recorders would have taken them, and as they would be in a tachycardia."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording

# The rates of Holter recorders, monitors, watches and resting ECGs.
_RATES = (128, 200, 250, 300, 360, 500)
_TACHYCARDIA_SECONDS = 8


@dataclass(frozen=True)
class LabelledStrip:
    """Millivolts shaped (samples, leads), and each beat's origin: "" where it is not known."""

    signal: Floats
    fs: float
    r_peaks: NDArray[np.int64]
    origins: NDArray[np.str_]

    @property
    def recording(self) -> Recording:
        return Recording(self.signal, self.fs)


def rerecorded(strip: LabelledStrip, noise: Floats, rng: np.random.Generator) -> LabelledStrip:
    """Fewer leads at another rate, often with a monitor's filter, some `noise` or no spikes."""
    leads = strip.signal.shape[1]
    chosen = rng.permutation(leads)[: rng.choice([1, 2, leads], p=[0.45, 0.4, 0.15])]
    values = strip.signal[:, chosen] * np.exp(rng.normal(0, 0.3))
    if rng.random() < 0.2:
        # A bipolar pacemaker's spike is often too small to record.
        size = round(0.011 * strip.fs) * 2 + 1
        values = np.column_stack([ndimage.median_filter(lead, size) for lead in values.T])
    if rng.random() < 0.4:
        values = ndimage.gaussian_filter1d(values, strip.fs * rng.uniform(0.0015, 0.004), axis=0)
    if rng.random() < 0.3:
        values = signal.lfilter(
            *signal.butter(1, rng.uniform(0.3, 1), "high", fs=strip.fs), values - values[0], axis=0
        )
    fs = rng.choice(_RATES)
    ratio = Fraction(fs * np.exp(rng.normal(0, 0.05)) / strip.fs).limit_denominator(30)
    values = signal.resample_poly(values, *ratio.as_integer_ratio(), axis=0, padtype="edge")
    starts = rng.integers(len(noise) - len(values), size=len(chosen))
    values += noise[starts + np.arange(len(values))[:, None]] * rng.uniform(0, 0.6) ** 2
    values += rng.normal(0, rng.uniform(0, 0.12) ** 2, values.shape)
    r_peaks = (strip.r_peaks * float(ratio)).astype(np.int64)
    return replace(strip, signal=values.astype(np.float32), fs=float(fs), r_peaks=r_peaks)


def tachycardia(strip: LabelledStrip, origin: str, rng: np.random.Generator) -> LabelledStrip:
    """One of the strip's beats of that `origin`, again and again at over 100 a minute.

    A ventricular one is nearly regular. A conducted one is sinus tachycardia with its P waves, or
    else, without them, supraventricular tachycardia or fibrillation.
    """
    source = rng.choice(strip.r_peaks[strip.origins == origin])
    if origin == "ventricular":
        rr, jitter, before = rng.uniform(0.26, 0.58), rng.uniform(0.005, 0.06), 0.12
        widening = rng.uniform(1, 1.35)
    else:
        kinds = [(0.4, 0.6, 0.015, 0.26), (0.3, 0.5, 0.01, 0.1), (0.38, 0.6, 0.2, 0.1)]
        fastest, slowest, jitter, before = kinds[rng.choice(3, p=[0.5, 0.2, 0.3])]
        rr, widening = rng.uniform(fastest, slowest), rng.uniform(0.92, 1.05)
    # The QT interval shortens about as the square root of RR does (Bazett 1920).
    after = 0.08 * widening + 0.36 * np.sqrt(rr / 0.9) * rng.uniform(0.75, 1.1)
    times = np.arange(-round(before * widening * strip.fs), round(after * strip.fs))
    knots = np.array([-before * widening, 0.08 * widening, after]) * strip.fs
    taken = source + np.interp(times, knots, np.array([-before, 0.08, 0.44]) * strip.fs)
    beat = np.column_stack([np.interp(taken, np.arange(len(x)), x) for x in strip.signal.T])
    beat -= np.linspace(beat[:3].mean(axis=0), beat[-3:].mean(axis=0), len(beat))
    beat *= signal.windows.tukey(len(beat), 0.12)[:, None]
    intervals = rr * np.exp(rng.normal(0, jitter, int(_TACHYCARDIA_SECONDS / rr)))
    r_peaks = np.rint((0.3 + intervals.clip(0.24).cumsum()) * strip.fs).astype(np.int64)
    values = np.zeros((r_peaks[-1] + times[-1] + 1, beat.shape[1]), np.float32)
    for r_peak in r_peaks:
        values[r_peak + times] += beat * rng.normal(1, 0.06)
    return LabelledStrip(values, strip.fs, r_peaks, np.full(len(r_peaks), origin))
