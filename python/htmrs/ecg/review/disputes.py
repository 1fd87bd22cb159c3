"""Fibrillation that the user disputes, by labelling beats in it S.

Frequent atrial beats are as irregular as fibrillation, so htmrs may have taken one for the other.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import running_mean, running_sum
from htmrs.ecg.rhythm.atrial import is_plain

# One label may be a slip, so it takes this many, among the beats of about two hours.
_FEWEST_LABELS, _BEATS = 2, 8001
# It takes more where fibrillation is plain at most of the beats of about four minutes. An early
# beat there is easily mistaken for S, and a dispute can turn hundreds.
_FEWEST_IF_PLAIN, _PLAIN_BEATS = 6, 301
# Chosen on DS1 and svdb. An S beat takes this much from the log-odds of fibrillation, spread over
# this many beats, up to this much for each.
_AGAINST, _SPREAD, _MOST = 40, 21, 2.5
# How far the query strategy trusts an episode over a beat in it that looks ectopic.
_TRUST = 0.5


def disputed(
    found: NDArray[np.bool_], labelled_s: NDArray[np.bool_], evidence: NDArray[Any]
) -> NDArray[np.bool_]:
    """Those of the beats in which fibrillation was `found` that may be S after all."""
    if np.count_nonzero(against := found & labelled_s) < _FEWEST_LABELS:
        return np.zeros_like(found)
    plain = running_mean(is_plain(evidence["af"]), _PLAIN_BEATS) > 0.5
    needed = np.where(plain, _FEWEST_IF_PLAIN, _FEWEST_LABELS)
    return np.asarray(found & (running_sum(against, _BEATS) >= needed))


def weakened(evidence: NDArray[Any], ectopic: NDArray[np.bool_]) -> NDArray[Any]:
    """The beats' `evidence`, by which fibrillation yields where `ectopic` beats are frequent."""
    less = evidence.copy()
    less["af"] -= (_AGAINST * running_mean(ectopic, _SPREAD)).clip(max=_MOST)
    less["early"][ectopic] = 0
    return less


def in_doubt(beliefs: Floats, alone: Floats, overruled: NDArray[np.intp]) -> Floats:
    """The `beliefs`, but less sure where an episode has `overruled` what a beat says `alone`."""
    if not len(overruled):
        return beliefs
    mixed = beliefs.copy()
    mixed[overruled] = _TRUST * beliefs[overruled] + (1 - _TRUST) * alone[overruled]
    return mixed
