"""Whether the same P wave stands before each beat, as in fibrillation it never does."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import LENGTH, QRS, Strip
from htmrs.ecg.filters import running_median, running_percentile, running_sum
from htmrs.ecg.rhythm.rr_memories import BLOCK

# Points of a segment: 270 to 70 ms before the centre of the QRS complex, which allows for a long PR
# interval, and the later part of that, which is clear of the T wave before even at high rates.
_P, _LATE_P = slice(5, 25), slice(13, 25)
# Each wave is kept as this many smooth components, without its level and slope.
_COMPONENTS = 8
# An early beat's P wave lies on the T wave before it, or has another shape, so it counts little.
_EARLY, _EARLY_WEIGHT = 0.93, 0.15
# A P wave's size over that of the QRS complex: 199 of 200 normal training strips have more.
_SMALLEST = 0.015
_FEWEST_SINUS_BEATS = 12
# Noise that takes this much from the coherence of the QRS complexes hides P waves. Chosen on DS1.
_NOISY = 0.04


def _components(points: slice) -> Floats:
    basis, count = np.zeros((LENGTH, _COMPONENTS), np.float32), points.stop - points.start
    polynomials = np.polynomial.legendre.legvander(np.linspace(-1, 1, count), _COMPONENTS + 1)
    basis[points] = np.linalg.qr(polynomials)[0][:, 2:]
    return basis


_BASIS = np.hstack([_components(points) for points in (_P, _LATE_P, QRS)])


class PWaves(NamedTuple):
    features: Floats
    """For each block of beats."""
    present: Floats
    """For each beat, from 0 to 1: whether any lead shows P waves around it."""
    shapes: Floats
    """Each beat's wave at length 1, shaped (leads, components, beats). It is 0 for a V beat."""
    on_time: NDArray[np.bool_]
    visible: Floats
    """For each beat, from 0 to 1: whether the trace is quiet enough to show a P wave."""

    def template_correlation(self, sinus: NDArray[np.bool_]) -> Floats:
        """How much more each beat's wave is like the mean wave of the `sinus` beats than like none.

        It is negative where that wave is missing from a quiet trace, and near 0 if those beats have
        no wave in common.
        """
        examples = (sinus & self.on_time).astype(np.float32)
        if examples.sum() < _FEWEST_SINUS_BEATS:
            return np.zeros_like(examples)
        shapes = self.shapes.reshape(-1, len(sinus))
        template = shapes @ examples / examples.sum()
        nearer = template @ shapes - template @ template / 2
        shown = np.where(nearer < 0, nearer * self.visible, nearer)
        return np.asarray(shown / len(self.shapes) ** 0.5)


def p_waves(strip: Strip, ventricular: NDArray[np.bool_]) -> PWaves:
    """The coherence of the P waves around each block: their mean correlation with each other."""
    count, leads, _ = strip.segments.shape
    # Beats are the last axis throughout, so that numpy's inner loops are long.
    with np.errstate(all="ignore"):
        waves = (_BASIS.T @ strip.segments.transpose(1, 2, 0)).reshape(leads, 3, _COMPONENTS, count)
        sizes = np.sqrt(np.einsum("...kb,...kb->...b", waves, waves)) + np.float32(1e-5)
        waves /= sizes[:, :, None]
    missing = ~np.isfinite(sizes)
    waves.swapaxes(2, 3)[missing], sizes[missing] = 0, 1e-5
    rr = np.nan_to_num(strip.rr, nan=0.8)
    present, conducted = ~missing[:, 0], ~missing[:, 0] & ~ventricular
    early = rr < _EARLY * running_percentile(rr, 15, 60)
    on_time = conducted * np.where(early, np.float32(_EARLY_WEIGHT), np.float32(1))

    p = _Sums(waves[:, 0], on_time)
    coherence = p.coherence(4)
    qrs = np.median(sizes[:, 2, :: count // 64 + 1], axis=1, keepdims=True)
    typical = _around(_blocks(np.log(sizes[:, 0] / qrs) * present), 2)
    typical /= _around(_blocks(present), 2).clip(1)
    columns = [
        p.coherence(1),
        coherence,
        _Sums(waves[:, 0], conducted).coherence(2),
        _Sums(waves[:, 1], on_time).coherence(2),
    ]
    # Where even the QRS complexes differ, noise is the likelier cause of unlike P waves.
    noise = 1.01 - _Sums(waves[:, 2], present).coherence(2).max(axis=0).clip(max=1)
    features = np.column_stack(
        [
            *((by_lead.max(axis=0) - 0.5) * 2.5 for by_lead in columns),
            (typical[coherence.argmax(axis=0), np.arange(len(noise))] + 2.2) / 1.2,
            (np.log(noise) + 2.5) / 1.2,
            3 * _around(_blocks(ventricular), 4) / _around(_blocks(np.ones(count)), 4),
        ]
    )
    # Noise can hide a P wave, so only a quiet trace shows that there is none.
    size = running_median((np.exp(typical) * np.sqrt(coherence.clip(0.1))).max(axis=0), 9)
    seen = np.repeat(size**4 / (size**4 + _SMALLEST**4), BLOCK)[:count]
    shapes = waves[:, 0] * ~ventricular
    visible = np.repeat(1 / (1 + (noise / _NOISY) ** 4), BLOCK)[:count] * conducted.any(axis=0)
    return PWaves(
        np.tanh(features.astype(np.float32)), seen, shapes, ~early & ~ventricular, visible
    )


class _Sums:
    """By lead and block, the weighted sums of waves of length 1."""

    def __init__(self, waves: Floats, weights: NDArray[np.floating | np.bool_]) -> None:
        weights = weights.astype(np.float32)
        self._waves = _blocks(waves * weights[:, None])
        self._weights, self._squares = _blocks(weights), _blocks(weights * weights)

    def coherence(self, reach: int) -> Floats:
        waves, squares = _around(self._waves, reach), _around(self._squares, reach)
        pairs = _around(self._weights, reach) ** 2 - squares
        mean: Floats = (np.einsum("lkb,lkb->lb", waves, waves) - squares) / pairs.clip(1)
        return mean


def _blocks(by_beat: NDArray[np.floating | np.bool_]) -> Floats:
    sums = by_beat[..., ::BLOCK].astype(np.float32)
    for place in range(1, BLOCK):
        beats = by_beat[..., place::BLOCK]
        sums[..., : beats.shape[-1]] += beats
    return sums


def _around(by_block: Floats, reach: int) -> Floats:
    """The sum over `reach` blocks on either side."""
    return running_sum(by_block, 2 * reach + 1)
