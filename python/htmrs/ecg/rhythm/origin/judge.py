"""What the origins of a strip's families mean for the labels of their beats."""

from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.conduction.median_beat import QRS, RATE, median_beats
from htmrs.ecg.conduction.qrs_width import qrs_bounds, spatial_velocity, trusted_waves
from htmrs.ecg.conduction.template import sample_of, simultaneous
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import Strip
from htmrs.ecg.features.waves import levelled
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests.glance import glance
from htmrs.ecg.rhythm.arrests.model import TraceModel
from htmrs.ecg.rhythm.beat_classes import BeatClasses
from htmrs.ecg.rhythm.definitions import SHORTEST_RUN, TACHYCARDIA_RR, within
from htmrs.ecg.rhythm.origin.families import Family, families_of, qrs_shapes, rr_changes
from htmrs.ecg.rhythm.origin.features import family_features
from htmrs.ecg.rhythm.origin.model import OriginModel, default_origin_model
from htmrs.ecg.rhythm.origin.runs import with_whole_runs
from htmrs.ecg.stretches import runs_of

# How sure the network must be of each of `ORIGINS` to overrule the beat model. Empirical.
_SURE = np.array([0.9, 0.6, 0.85], np.float32)
# Successive intervals differ by about 20% in fibrillation, and by a few in a tachycardia from one
# focus. Fewer beats than these may be a ventricular run that is still settling.
_IRREGULAR, _BEATS_FOR_IRREGULARITY = 0.11, 6
# A shape is the patient's own if this share of a sample of their slower beats correlate with it
# so well. Empirical.
_SLOWER_SAMPLE, _SLOWER_SHARE, _ALIKE = 24, 0.25, 0.9
# A pacemaker waits, so a family that comes this much earlier than the largest one is not paced.
_EARLY = 0.8
# Seconds. A few leads show less of a complex than twelve, so this is short of the usual 120 ms.
_NARROW = 0.11


class OriginJudge:
    """Judges the beats of one recording by their own shapes, and not against their neighbours."""

    def __init__(
        self,
        recording: Recording,
        r_peaks: NDArray[np.int64],
        classes: BeatClasses,
        model: OriginModel | None = None,
        trace_model: TraceModel | None = None,
    ) -> None:
        self._recording, self._r_peaks, self._classes = recording, r_peaks, classes
        self._model = model or default_origin_model()
        self._glance = partial(glance, recording, trace_model)

    def relabelled(self, r_peaks: NDArray[np.int64], strip: Strip, probabilities: Floats) -> Floats:
        """A strip's `probabilities`, with paced beats Q and the beats of a broad tachycardia V."""
        shapes = qrs_shapes(strip)
        by_family = self._by_family(r_peaks, shapes, strip.rr, probabilities)
        return with_whole_runs(
            shapes, strip.rr, by_family, self._classes, lambda beats: self._glance(r_peaks[beats])
        )

    def _by_family(
        self, r_peaks: NDArray[np.int64], shapes: Floats, rr: Floats, probabilities: Floats
    ) -> Floats:
        families = families_of(shapes, rr)
        families = [x for x in families if _may_matter(x, families[0], rr)]
        if not families:
            return probabilities
        beats = median_beats(self._recording, [r_peaks[family.typical] for family in families])
        features = family_features(families, beats)
        origins = self._model.probabilities(features)
        by_beat = np.zeros((len(r_peaks), len(_SURE)), np.float32)
        for family, sure in zip(families, origins * (origins > _SURE), strict=True):
            by_beat[family.beats] = sure
        conducted, ventricular, paced = by_beat.T
        ventricular *= _in_fast_runs(ventricular > 0, rr)
        for family, waves, present in zip(families, beats.waves, beats.present, strict=True):
            if ventricular[family.beats].any() and (
                _is_irregular(family, rr)
                or self._is_like_slower_beats(waves)
                or (not present.all() and self._is_narrow_elsewhere(family, r_peaks))
            ):
                ventricular[family.beats] = 0
        # A steady idioventricular rhythm is like pacing, so only a spike can turn V into Q.
        ectopic = self._classes.share(probabilities, "V") > 0.5
        for family, has_spike in zip(families, features.has_spike, strict=True):
            if not has_spike and ectopic[family.beats].mean() > 0.5:
                paced[family.beats] = 0
        moved = self._classes.moved
        if np.count_nonzero(ventricular + paced) > len(r_peaks) / 2:
            # The beat model then took these for normal, and the conducted ones for odd.
            probabilities = moved(probabilities, "VF", "N", conducted)
        return moved(moved(probabilities, "NSFQ", "V", ventricular), "NSVF", "Q", paced)

    def _is_narrow_elsewhere(self, family: Family, r_peaks: NDArray[np.int64]) -> bool:
        """Whether half of a page's columns show narrow, conducted beats.

        A family is judged in one column, where flutter waves can run into a small QRS complex.
        """
        if len(columns := simultaneous(self._recording, sample_of(r_peaks[family.beats]))) < 2:
            return False
        beats = median_beats(self._recording, columns)
        onset, end = qrs_bounds(spatial_velocity(trusted_waves(beats)))
        origins = self._model.probabilities(family_features([family] * len(columns), beats))
        return bool(np.mean((end - onset < _NARROW * RATE) & (origins[:, 0] > 0.5)) >= 0.5)

    def _is_like_slower_beats(self, waves: Floats) -> bool:
        if not len(slower := self._slower_beats):
            return False
        ours = levelled(waves[:, QRS]) * slower.any(axis=2, keepdims=True)
        products, sizes = (ours * slower).sum(axis=(1, 2)), (ours**2).sum(axis=(1, 2))
        alike = products > _ALIKE * np.sqrt(sizes * (slower**2).sum(axis=(1, 2)))
        return bool(alike.mean() >= _SLOWER_SHARE)

    @cached_property
    def _slower_beats(self) -> Floats:
        """QRS complexes from all over the recording, wherever a few beats are no tachycardia."""
        r_peaks = np.sort(self._r_peaks)
        r_peaks = r_peaks[np.diff(r_peaks, prepend=-1) > 0]
        rr = np.diff(r_peaks) / self._recording.fs
        # An interval of twice the others hides a missed beat, and seldom comes three times running.
        slow = r_peaks[1:-2][np.minimum.reduce([rr[:-2], rr[1:-1], rr[2:]]) >= TACHYCARDIA_RR]
        if len(slow) < SHORTEST_RUN:
            return np.empty(0, np.float32)
        sample = slow[:: -(-len(slow) // _SLOWER_SAMPLE), None]
        return levelled(median_beats(self._recording, list(sample)).waves[..., QRS])


def _may_matter(family: Family, largest: Family, rr: Floats) -> bool:
    """Lone premature beats are the beat model's to judge, which saves reading them again."""
    if family.rr >= _EARLY * largest.rr:
        return True
    return bool(_in_fast_runs(within(family.beats, family.beats + 1, len(rr)), rr).any())


def _is_irregular(family: Family, rr: Floats) -> bool:
    beats = family.beats
    changes = rr_changes(rr)[beats[1:-1][beats[2:] - beats[:-2] == 2]]
    changes = changes[np.isfinite(changes)]
    return len(changes) >= _BEATS_FOR_IRREGULARITY and bool(np.median(changes) > _IRREGULAR)


def _in_fast_runs(beats: NDArray[np.bool_], rr: Floats) -> NDArray[np.bool_]:
    first, last = runs_of(beats[:-1] & beats[1:] & (rr[1:] < TACHYCARDIA_RR)).T
    long = last - first + 1 >= SHORTEST_RUN
    return within(first[long], last[long] + 1, len(beats))
