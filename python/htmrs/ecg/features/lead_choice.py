"""Choosing the few leads, of many, in which a strip's beats are compared."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.waves import centred

# A lead runs through a strip if it shows this share of the beats that any lead shows. A page of
# two columns has each lead for half of the time.
_THROUGHOUT = 0.75


def chosen_leads(segments: Floats, rr: Floats, qrs: slice, most: int) -> Floats:
    """At `most` so many leads of `segments`, which are shaped (beats, leads, points).

    On a page most leads last for a few beats only. A rhythm strip is then used alone, and without
    one the columns are joined.
    """
    whole = ~np.isnan(segments[..., qrs].sum(axis=2))
    lasting = whole.sum(axis=0) >= _THROUGHOUT * whole.any(axis=1).sum()
    if not lasting.any():
        return _joined_columns(segments, whole, rr, qrs, most)
    return segments[:, np.sort(_clearest(segments, lasting, qrs, most))]


def _clearest(
    segments: Floats, among: NDArray[np.bool_], qrs: slice, most: int
) -> NDArray[np.intp]:
    """The leads whose QRS complexes stand out most from the rest of their segments."""
    change = np.diff(segments[:: len(segments) // 100 + 1].astype(np.float64)) ** 2
    inside, total = change[..., qrs].sum(axis=2), change.sum(axis=2)
    clarity = np.nan_to_num(inside / (total + 1e-6)).mean(axis=0)
    return np.flatnonzero(among)[np.argsort(-clarity[among], kind="stable")[:most]]


def _joined_columns(
    segments: Floats, whole: NDArray[np.bool_], rr: Floats, qrs: slice, most: int
) -> Floats:
    """Each beat as the longest column's template, plus its residual in its own column."""
    joined = np.full((len(segments), most, segments.shape[2]), np.nan, np.float32)
    left, shared = np.any(whole, axis=1), None
    while left.any():
        longest = whole[left].sum(axis=0).argmax()
        beats = np.flatnonzero(left & whole[:, longest])
        left[beats] = False
        leads = np.resize(_clearest(segments[beats], np.all(whole[beats], axis=0), qrs, most), most)
        waves = segments[beats][:, leads]
        waves -= waves[..., qrs].mean(axis=2, keepdims=True)
        template = _template(waves, rr[beats], qrs)
        shared = template if shared is None else shared
        ours, theirs = centred(template[:, qrs]), centred(shared[:, qrs])
        scale = np.linalg.norm(theirs, axis=1) / (np.linalg.norm(ours, axis=1) + 1e-3)
        scale = np.copysign(scale, (ours * theirs).sum(axis=1))
        change = shared - template * scale[:, None]
        # What lies before the QRS complex stays, lest fibrillation gain a steady P wave.
        change[:, : qrs.start + 2] = change[:, qrs.start + 2, None]
        joined[beats] = waves * scale[:, None] + change
    return joined


def _template(waves: Floats, rr: Floats, qrs: slice) -> Floats:
    """The mean of the beats that are like the least premature one."""
    complexes = waves[..., qrs].reshape(len(waves), -1)
    latest = complexes[np.nan_to_num(rr).argmax()]
    alike = np.linalg.norm(complexes - latest, axis=1) <= np.linalg.norm(latest) / 2
    known = (~np.isnan(waves[alike])).sum(axis=0, dtype=np.float32)
    template: Floats = np.nansum(waves[alike], axis=0) / known.clip(1)
    return template
