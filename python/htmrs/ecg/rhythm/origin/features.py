"""What the origin network sees of a family. None of it depends on the leads' number or names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.conduction.median_beat import BEFORE, LENGTH, QRS, RATE, MedianBeats
from htmrs.ecg.conduction.qrs_width import qrs_bounds, spatial_velocity, trusted_waves
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_max
from htmrs.ecg.rhythm.origin.families import Family

# Points of a median beat: from the P wave to the T wave, and where a spike can start a complex.
_P_TO_T, _SPIKE = slice(BEFORE - 64, BEFORE + 80), slice(BEFORE - 40, BEFORE + 16)
# In millivolts, about one step of a recorder's converter.
_TINY = 0.004
# Of `FamilyFeatures.spikes`: more than twice what is explained. Empirical.
_PLAIN_SPIKE = 1.2


class FamilyFeatures(NamedTuple):
    """One array for each branch, shaped (families, channels, points)."""

    wave: Floats
    """The beat along the main axis of its QRS complex, upright and 1 high."""
    velocity: Floats
    spikes: Floats
    """How far each bend of the trace exceeds what its waves and its noise explain."""
    shape: Floats
    spike_size: Floats
    timing: Floats

    @property
    def has_spike(self) -> NDArray[np.bool_]:
        """Whether each family's QRS complex has a bend that plainly exceeds its waves and noise."""
        return np.asarray(self.spikes.max(axis=(1, 2)) > _PLAIN_SPIKE)


def family_features(families: Sequence[Family], beats: MedianBeats) -> FamilyFeatures:
    """From each family's median beat. Offsets and scales bring usual numbers to about 0 +- 1."""
    waves, rows, points = trusted_waves(beats), np.arange(len(families)), np.arange(LENGTH)
    velocity = spatial_velocity(waves)
    onset, end = qrs_bounds(velocity)

    def between(first: NDArray[np.intp], last: NDArray[np.intp]) -> NDArray[np.bool_]:
        return (first[:, None] <= points) & (points <= last[:, None])

    def highest(values: Floats, first: NDArray[np.intp], last: NDArray[np.intp]) -> Floats:
        found: Floats = (values * between(first, last)).max(axis=1) + 1e-5
        return found

    waves = waves - waves[rows, :, onset][..., None]
    wave = _along_main_axis(waves)
    size, steepest = highest(np.abs(wave), onset, end), highest(velocity, onset, end)
    peak = (np.abs(wave) * between(onset, end)).argmax(axis=1)
    wave /= np.copysign(size, wave[rows, peak])[:, None]
    velocity_before, velocity_after = (
        (velocity * between(*span)).sum(axis=1) + 1e-4
        for span in ((onset, onset + 10), (end - 10, end))
    )
    energy = velocity[:, QRS] ** 2 + 1e-12
    shape = [
        ((end - onset) / RATE - 0.13) / 0.05,
        (np.log(energy.sum(axis=1) / energy.max(axis=1)) - 2.3) / 0.6,
        (np.log(size / steepest) - 1.8) / 0.6,
        ((peak - onset) / RATE - 0.06) / 0.04,
        np.log(highest(velocity, onset, onset + 10) / steepest) + 0.6,
        np.log(velocity_before / velocity_after) / 1.2,
        (wave * between(end + 5, end + 45)).sum(axis=1) / 41 / 0.4,
        (np.log(np.median(velocity, axis=1) / steepest + 1e-4) + 2.8) / 1.2,
        (np.log(highest(velocity, onset - 45, onset - 6) / steepest) + 2.3) / 1.2,
        np.log(size) / 1.5,
    ]

    bends = np.linalg.norm(beats.spikes, axis=1)
    noise = np.median(beats.spikes, axis=2, keepdims=True) + _TINY
    steps = np.abs(np.diff(beats.waves, axis=2, append=beats.waves[..., -1:]))
    excess = beats.spikes / (2 * noise + running_max(steps, 7) / 2)
    spikes = np.log1p(excess.max(axis=1))
    spike_size = [
        highest(spikes, onset - 8, onset + 5) - 1.2,
        highest(spikes, onset - 8, end) - 1.2,
        highest(spikes, end + 5, end + 60) - 1.2,
        np.log(highest(bends, onset - 8, onset + 5) / highest(bends, onset + 9, end + 9)) / 1.5,
        (np.log(highest(bends, onset - 8, end) / steepest)) / 1.5,
    ]

    count, spread, rr, irregularity = np.array(
        [(len(family.beats), family.spread, family.rr, family.irregularity) for family in families]
    ).T
    timing = [
        np.log(rr / 0.6) / 0.5,
        (np.log(irregularity + 0.004) + 3.2) / 1.6,
        np.log(count.clip(1, 10) / 3),
        (spread - 0.2) / 0.25,
        (np.linalg.norm(beats.scatter, axis=1) / size - 0.1) / 0.15,
    ]
    return FamilyFeatures(
        wave[:, None, _P_TO_T].clip(-2, 2),
        np.sqrt(velocity / steepest[:, None])[:, None, _P_TO_T].clip(0, 1.5),
        spikes[:, None, _SPIKE],
        *(
            np.tanh(numbers, dtype=np.float32).T[..., None]
            for numbers in (shape, spike_size, timing)
        ),
    )


def _along_main_axis(waves: Floats) -> Floats:
    complexes = waves[..., QRS].astype(np.float64)
    axes = np.linalg.eigh(complexes @ complexes.swapaxes(1, 2))[1][..., -1]
    wave: Floats = np.einsum("bl,blt->bt", axes.astype(np.float32), waves)
    return wave
