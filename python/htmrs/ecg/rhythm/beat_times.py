"""Rhythms from beat times alone, as a chest strap gives them."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs.ecg.annotation import Episode
from htmrs.ecg.io.reference import AAMI
from htmrs.ecg.rhythm import atrial
from htmrs.ecg.rhythm.definitions import Beats, find_episodes, plausibly_sinus

# Asystole is 4 s without a beat. With no signal it cannot be told from a strap that lost contact,
# which is far likelier once the gap is longer than people stay conscious without a heartbeat.
_ASYSTOLE_SECONDS, _LOST_SECONDS = 4, 15
# Shorter than any heart's intervals, and longer: times in minutes, or in samples or milliseconds.
_LEAST_RR, _MOST_RR = 0.05, 10
_BEATS_AT_ONCE = 1 << 15


def find_rhythms(times_s: ArrayLike, labels: ArrayLike | None = None) -> tuple[Episode, ...]:
    """The rhythms of a series of beats, with no ECG.

    Args:
        times_s: Each beat's time in seconds, ascending, shaped (beats,). From RR intervals in
            seconds, they are `np.cumsum(rr)`.
        labels: Each beat's class (N, S, V, F or Q) or WFDB symbol. Without them, no episode of
            ventricular, supraventricular or paced beats is found.

    Returns:
        Episodes in order, up to the last beat. They begin at 0, or at the first beat if that comes
        4 s or more from it. A gap of 4 to 15 s is "asystole" with a probability of 0.5, since it
        may be lost contact, and a longer one is "unreadable".

    >>> [episode] = find_rhythms(np.arange(100) * 0.8)
    >>> episode.name, round(episode.rate)
    ('sinus', 75)
    """
    times = _checked_times(times_s)
    return rhythms_by(atrial.default_model().timing, times, _checked_labels(labels, len(times)))


def rhythms_by(
    model: atrial.TimingModel, times: NDArray[np.float64], aami: NDArray[np.str_]
) -> tuple[Episode, ...]:
    if len(times) < 2:
        return ()
    rr = np.diff(times, prepend=np.nan).astype(np.float32)
    gaps = np.flatnonzero(rr >= _ASYSTOLE_SECONDS)
    origin = 0.0 if 0 <= times[0] < _ASYSTOLE_SECONDS else float(times[0])
    times = times - origin
    overlays = [
        Episode("asystole", start, stop, None, 0.5)
        if stop - start <= _LOST_SECONDS
        else Episode("unreadable", start, stop)
        for start, stop in np.column_stack([times[gaps - 1], times[gaps]]).tolist()
    ]
    rr[gaps] = np.nan
    pieces = -(-len(rr) // _BEATS_AT_ONCE)
    parts = (np.array_split(column, pieces) for column in (rr, np.isin(aami, ["V", "F"])))
    evidence = np.concatenate(list(map(model.evidence, *parts)))
    af = atrial.fibrillation(evidence, times, switch_cost=atrial.TIMING_SWITCH_COST)
    beats = Beats(times, rr, aami, np.ones_like(rr), af, plausibly_sinus(rr))
    return tuple(
        replace(episode, start_s=episode.start_s + origin, stop_s=episode.stop_s + origin)
        for episode in find_episodes(beats, overlays, times[-1])
    )


def _checked_times(times_s: ArrayLike) -> NDArray[np.float64]:
    given = np.asarray(times_s)
    if given.ndim != 1 or given.dtype.kind not in "fiu":
        raise ValueError(f"expected a list of seconds, got {given.dtype} shaped {given.shape}")
    times = given.astype(np.float64)
    if not (np.abs(times) < 1e15).all():
        raise ValueError("the beats' times hold NaN or infinity")
    rr = np.diff(times)
    if len(back := np.flatnonzero(rr <= 0)):
        raise ValueError(
            f"times must increase, got {times[back[0] + 1]:g} after {times[back[0]]:g}; "
            "if these are RR intervals, give their cumulative sum"
        )
    if len(rr) and not _LEAST_RR <= np.median(rr) <= _MOST_RR:
        raise ValueError(f"expected times in seconds, but most beats are {np.median(rr):g} apart")
    return times


def _checked_labels(labels: ArrayLike | None, count: int) -> NDArray[np.str_]:
    if labels is None:
        return np.full(count, "N")
    given = np.array(list(labels) if isinstance(labels, str) else labels, str)
    if given.shape != (count,):
        raise ValueError(f"expected a label for each of {count} beats, got shape {given.shape}")
    symbols, inverse = np.unique(given, return_inverse=True)
    classes = AAMI | {"?": "N"}
    if unknown := [symbol for symbol in symbols.tolist() if symbol not in classes]:
        raise ValueError(f"expected N, S, V, F, Q or a WFDB beat symbol, got {unknown[0]!r}")
    return np.array([classes[symbol] for symbol in symbols.tolist()], str)[inverse]
