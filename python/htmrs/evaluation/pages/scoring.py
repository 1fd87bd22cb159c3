"""Scores for a traced page: against its true signal, or against itself."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.paper.layouts import LEADS, SECONDS, Layout
from htmrs.ecg.paper.page import FS
from htmrs.ecg.recording import Recording

_MOST_SHIFT = FS // 10


def lead_ratios(
    traced: Recording | None, truth: Recording, layout: Layout, strips: tuple[str, ...]
) -> list[float]:
    """The signal-to-noise ratio of each standard lead over its printed span, in dB; 0 if unread."""
    length, ratios = round(SECONDS * FS), []
    found, true = _by_name(traced, length), _by_name(truth, length)
    for number, lead in enumerate(LEADS):
        column, width = number // layout.rows, length // layout.columns
        span = slice(0, length) if lead in strips else slice(column * width, (column + 1) * width)
        name = lead.upper()
        ratios.append(signal_to_noise(found[name], true[name], span) if name in found else 0.0)
    return ratios


def signal_to_noise(traced: NDArray[np.float32], true: NDArray[np.float32], span: slice) -> float:
    """In dB, without the mean, at the best shift within 100 ms. What was not traced counts as 0."""
    padded = np.pad(traced, _MOST_SHIFT, constant_values=np.nan)
    shifted = padded[np.arange(2 * _MOST_SHIFT + 1)[:, None] + np.arange(span.start, span.stop)]
    known = np.isfinite(shifted)
    wanted = true[span] - true[span].mean()
    errors = np.where(known, shifted - wanted, 0)
    errors -= errors.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    noise = np.mean(np.where(known, errors, wanted) ** 2, axis=1).min()
    return float(10 * np.log10(np.mean(wanted**2) / noise))


def einthoven_correlation(traced: Recording | None) -> float | None:
    """Of I + III with II, where all three are printed; None if one of them is unread."""
    leads = _by_name(traced, round(SECONDS * FS))
    if not {"I", "II", "III"} <= leads.keys():
        return None
    pair = np.array([leads["I"] + leads["III"], leads["II"]])
    return float(np.corrcoef(pair[:, np.isfinite(pair).all(axis=0)])[0, 1])


def _by_name(recording: Recording | None, length: int) -> dict[str, NDArray[np.float32]]:
    if recording is None:
        return {}
    names = (name.upper() for name in recording.leads or ())
    return dict(zip(names, recording.window(0, length).T, strict=True))
