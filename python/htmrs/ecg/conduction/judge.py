"""Naming a recording's conduction, from the picture of its template and its QRS width."""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import Conduction
from htmrs.ecg.conduction.median_beat import RATE
from htmrs.ecg.conduction.model import SHAPES, default_network
from htmrs.ecg.conduction.template import (
    BEFORE,
    RIGHT_CHEST,
    VIEWS,
    Template,
    sample_of,
    template_of,
)
from htmrs.ecg.conduction.template_picture import draw_template
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.filters import logistic
from htmrs.ecg.recording import Recording
from htmrs.networks.image.network import Network

# A block is complete from 120 ms (AHA/ACCF/HRS 2009). A width is known to about one point, 4 ms.
_COMPLETE_MS, _PRECISION_MS = 120, 4
# At this width, PTB-XL's readers call a block complete about as often as not.
_EVEN_MS = 126.5
# Without a right chest lead the slow end of a block may not show, so "narrow" needs a margin and
# a sure network. Both were chosen on PTB-XL.
_MARGIN_MS, _SURE = 10, 0.9
# Roughly the share of paced records whose beats are not found to be paced.
_UNSEEN_PACING = 0.15


class ConductionJudge:
    """Judges one recording, again and again as a review changes its labels."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._last: tuple[object, Conduction] = None, Conduction()

    def conduction(self, r_peaks: NDArray[np.int64], normal: Floats, paced: Floats) -> Conduction:
        """That of the `usual_beats`."""
        sample, pacing = usual_beats(r_peaks, normal, paced)
        if self._last[0] != (question := (sample.tolist(), pacing)):
            template = template_of(self._recording, sample)
            self._last = question, _explained(template, pacing) if template else Conduction()
        return self._last[1]


def usual_beats(
    r_peaks: NDArray[np.int64], normal: Floats, paced: Floats
) -> tuple[NDArray[np.int64], float]:
    """Some conducted beats and 0; or if more are paced, some of those and their probability.

    `normal` and `paced` are the probabilities that each of the ascending `r_peaks` is either.
    """
    if np.count_nonzero(paced > 0.5) <= np.count_nonzero(normal > 0.5):
        return sample_of(r_peaks[normal > 0.5]), 0.0
    sample = sample_of(r_peaks[paced > 0.5])
    return sample, min(float(paced[r_peaks.searchsorted(sample)].mean()), 1.0)


def name_of(template: Template, pacing: float, network: Network) -> tuple[str, float]:
    """The likeliest name and its probability, given `pacing` from `usual_beats`."""
    if pacing:
        return "paced", pacing
    odds = network.predict_proba(draw_template(template)[None])[0]
    odds[SHAPES.index("paced")] *= _UNSEEN_PACING
    shares = dict(zip(SHAPES, (odds / odds.sum()).tolist(), strict=True))
    excess = template.qrs_ms - _COMPLETE_MS
    if not template.leads[RIGHT_CHEST]:
        narrow = shares["other"] * float(logistic(-(excess + _MARGIN_MS) / _PRECISION_MS))
        return ("narrow", narrow) if narrow > _SURE else ("unknown", 0.0)
    complete = float(logistic((excess + 0.5) / _PRECISION_MS))
    if excess < 0:
        return "narrow", 1 - complete
    if not _points_away_from_right_chest(template):
        shares["other"] += shares.pop("lbbb")
    shape = max(shares, key=shares.__getitem__)
    # A lead or two show a narrower complex than twelve do, which is margin enough.
    if shape in ("lbbb", "rbbb") and all(template.leads):
        complete = float(logistic((template.qrs_ms - _EVEN_MS) / _PRECISION_MS))
        if complete < 0.5:
            return "broad", 1 - shares[shape] * complete
    return "broad" if shape == "other" else shape, shares[shape] * complete


def _points_away_from_right_chest(template: Template) -> bool:
    """As a left block must: V1 has a QS wave, or a small r before a deep S (AHA/ACCF/HRS 2009)."""
    # The last third is left out, since it may already rise into the ST segment.
    strokes = template.waves[RIGHT_CHEST, BEFORE:][: round(template.qrs_ms / 1000 * RATE * 2 / 3)]
    return bool(strokes.max() < -strokes.min() / 2)


def _explained(template: Template, pacing: float) -> Conduction:
    network, picture = default_network(), draw_template(template)
    name, probability = name_of(template, pacing, network)
    shape = "other" if name in ("narrow", "broad") else name
    regions = np.zeros(picture.shape, np.float32)
    # The network explains only the class that it would choose itself.
    if network.predict(picture[None])[0] == shape:
        regions = network.explain(picture[None])[0]
    shown = [bool(lead) for lead in template.leads]
    pictures, regions = (np.stack(np.hsplit(x, len(VIEWS)))[shown] for x in (picture, regions))
    leads = tuple(filter(None, template.leads))
    return Conduction(name, probability, template.qrs_ms, leads, pictures, regions)
