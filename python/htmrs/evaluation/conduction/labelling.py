"""Labelling a short recording with a fold's own origin network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.beats.model import default_model
from htmrs.ecg.features.extraction import features_by_strip
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.beat_classes import BeatClasses
from htmrs.ecg.rhythm.origin.judge import OriginJudge
from htmrs.ecg.rhythm.origin.model import OriginModel
from htmrs.ecg.rhythm.survey import detect


class Labelled(NamedTuple):
    """The beats' probabilities `before` and `after` they are judged by their origin."""

    r_peaks: NDArray[np.int64]
    rr: Floats
    classes: BeatClasses
    before: Floats
    after: Floats


def labelled(recording: Recording, origins: OriginModel) -> Labelled | None:
    """None if there are no beats. The built-in beat model has seen no record of PTB-XL."""
    model, found = default_model(), detect(recording)
    if not len(r_peaks := found.samples):
        return None
    classes = BeatClasses.of(model.classes, model.labels)
    [(_, features)] = features_by_strip(recording, r_peaks, found.unreadable)
    before, judge = (
        model.perceive(features).probabilities,
        OriginJudge(recording, r_peaks, classes, origins),
    )
    return Labelled(
        r_peaks,
        features.strip.rr,
        classes,
        before,
        judge.relabelled(r_peaks, features.strip, before),
    )
