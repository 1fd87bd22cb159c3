"""Training the timing network. Its settings were chosen on DS1 and svdb, which it never sees."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.beats import sampling
from htmrs.ecg.beats.augmentation import atrial, sinus
from htmrs.ecg.beats.augmentation.augmented_strip import AugmentedStrip
from htmrs.ecg.beats.timing import FIBRILLATION, TimingNetwork, conducted_rr
from htmrs.ecg.features import names, segments
from htmrs.ecg.features.extraction import as_channels, timing_features
from htmrs.ecg.features.neighbours import Floats
from htmrs.networks.branch import Branch
from htmrs.networks.signal.network import SignalNetwork
from htmrs.networks.top import Top

_BRANCH, _TOP = Branch("level", groups=6), Top(landmarks=256, sharpness=2.0, ridge=0.3)
# The most strips of one patient, and the most beats of each class from one strip.
_STRIPS, _QUOTAS = 10, {"N": 120, "S": 60, FIBRILLATION: 40}
# The shares of those quotas for an excerpt, and for a strip with a made-up rhythm.
_EXCERPT_SHARE, _MADE_UP_SHARE = 0.1, 0.4
# Rhythms that the databases seldom have, and how often a strip in sinus rhythm is given each.
# The first two look alike in their timing, so with both the network leaves them to the P waves.
_RARE_RHYTHMS = {
    atrial.outrun_the_sinus: 0.2,
    sinus.block: 0.35,
    atrial.add_tachycardia: 0.1,
    sinus.sway: 0.15,
    sinus.exert: 0.05,
}
# vitaldb also calls the beats of a junctional rhythm S. Timing cannot show those.
_LEAST_EARLINESS = 0.15


class Timed(NamedTuple):
    """One patient's beats, in order."""

    rr: Floats
    """Seconds since the beat before; NaN where that is unknown."""
    labels: NDArray[np.str_]
    """N, S, V or `FIBRILLATION`. Other beats count only for their timing."""


def learn_timing(patients: Iterable[Timed], seed: int = 0) -> TimingNetwork:
    random, inputs, labels = np.random.default_rng(seed), [], []
    for patient in patients:
        for beats, share, real in _views(patient, random):
            rr = conducted_rr(beats.rr, beats.labels == "V")
            numbers = timing_features(rr)
            early, channels = sampling.earliness(numbers), as_channels(numbers, names.TIMING)
            for label, quota in _QUOTAS.items():
                among, ectopic = (beats.labels == label) & np.isfinite(beats.rr), label == "S"
                if ectopic and real:
                    among &= early > _LEAST_EARLINESS
                count = math.ceil(quota * share)
                chosen = sampling.draw(among, count, None if ectopic else early, random)
                inputs.append(channels[chosen])
                labels.append(beats.labels[chosen])
    joined = [np.concatenate(inputs)]
    network = SignalNetwork.learn([_BRANCH], _TOP, joined, np.concatenate(labels), seed)
    return TimingNetwork(network, names.TIMING)


def _views(patient: Timed, random: np.random.Generator) -> Iterator[tuple[Timed, float, bool]]:
    """Strips, mostly those rich in S beats; each with its share of the quotas, and if real."""
    spans = list(segments.spans(len(patient.rr)))
    richness = np.sqrt([np.sum(patient.labels[span] == "S") + 1 for span in spans])
    drawn = random.choice(len(spans), min(_STRIPS, len(spans)), False, richness / richness.sum())
    for span in (spans[number] for number in drawn):
        rr, labels = patient.rr[span], patient.labels[span]
        yield Timed(rr, labels), 1, True
        short, short_rr = sampling.excerpt(rr, random)
        yield Timed(short_rr, labels[short]), _EXCERPT_SHARE, True
        if np.mean(labels == "N") < 0.95:
            continue
        for change, chance in _RARE_RHYTHMS.items():
            if random.random() < chance:
                silent = np.zeros((len(rr), 1, segments.LENGTH), np.float32)
                change(strip := AugmentedStrip(silent, rr.copy(), labels.copy(), random))
                symbols = np.where(strip.symbols == "A", "S", strip.symbols)
                yield Timed(strip.rr, symbols), _MADE_UP_SHARE, False
