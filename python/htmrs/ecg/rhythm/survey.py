"""What the trace shows before any beat is labelled."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.progress import Progress, quietly
from htmrs.ecg import stretches
from htmrs.ecg.annotation import Episode, rr_breaks
from htmrs.ecg.detection import MARGIN_SECONDS, PAUSE_SECONDS, Detection
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.saturation import without_saturation
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests.asystole import long_enough
from htmrs.ecg.rhythm.arrests.model import VF, TraceModel
from htmrs.ecg.rhythm.arrests.scan import Scan, scan
from htmrs.ecg.rhythm.arrests.verdicts import VF_SECONDS, Verdicts, judge
from htmrs.ecg.stretches import Stretches

# An interval this many times as long as the longer of the usual ones may have lost a beat.
_LONG_INTERVAL = 1.6
# What lies this near to a given beat is that beat, or may be its own P or T wave.
_SAME_BEAT_SECONDS, _BEAT_SECONDS = 0.1, 0.4
# A plain beat has this share of the usual height and of the given beats' amplitude, and this
# credibility. A sharp P wave can have the height of a blunt QRS complex, but not its amplitude.
_PLAIN_HEIGHT, _PLAIN_AMPLITUDE, _CREDIBLE = 0.5, 0.7, 3


@dataclass(frozen=True, eq=False)
class Survey:
    """Positions count samples at `fs`."""

    r_peaks: NDArray[np.int64]
    unreadable: NDArray[np.int64]
    arrests: tuple[Episode, ...]
    """The episodes without beats, "vf" and "asystole", in order and apart from `unreadable`."""
    fs: float
    duration: float
    trace_model: TraceModel | None = None
    """The one that judged, unless that was the built-in one."""

    @property
    def breaks(self) -> NDArray[np.int64]:
        """The (start, stop) of each stretch across which no RR interval counts."""
        return rr_breaks(self.unreadable, self.arrests, self.fs)


def detect(recording: Recording, progress: Progress = quietly) -> Detection:
    """Find the beats in all leads together, and the stretches in which none can be read.

    Those are gaps, flat stretches, noise and ventricular fibrillation, which `annotate` tells
    apart. A pause is readable, however long.

    Returns:
        `samples`, the R peaks, shaped (beats,), and `unreadable`, the start and stop of each such
        stretch, shaped (stretches, 2). Both count samples at the recording's rate, and ascend.
    """
    found = survey(recording, progress)
    lost = stretches.union(found.breaks) if found.arrests else found.unreadable
    return Detection(found.r_peaks, lost)


def survey(
    recording: Recording, progress: Progress = quietly, model: TraceModel | None = None
) -> Survey:
    """The beats, and what lies between them, with the built-in trace model unless given another."""
    recording = without_saturation(recording)
    seen = scan(recording, [(0, math.ceil(recording.duration))], model, progress)
    return _survey(recording, judge(recording, seen), seen.seconds, model)


def survey_between(
    recording: Recording,
    r_peaks: NDArray[np.int64],
    unreadable: Stretches | None = None,
    *,
    marked: Stretches = stretches.NONE,
) -> Survey:
    """What lies in the long intervals between trusted `r_peaks`, which all stay, in their order.

    The `unreadable` stretches are looked for too, unless they are all known. Those that someone
    has `marked` as such outrank whatever is found.
    """
    fs = recording.fs
    silences = stretches.between(np.unique(r_peaks), len(recording))
    usual = np.quantile(np.diff(silences) + 1, 0.9)
    silences = stretches.at_least(silences, min(_LONG_INTERVAL * usual, PAUSE_SECONDS * fs) - 1)
    if not len(silences):
        known = marked if unreadable is None else unreadable
        return Survey(r_peaks, known, (), fs, recording.duration)
    # A heart is judged by the beats on both sides of a silence.
    margin = MARGIN_SECONDS * np.array([-1, 1])
    spans = stretches.union((silences // fs).astype(np.int64) + margin).clip(
        0, math.ceil(recording.duration)
    )
    recording = without_saturation(recording)
    seen = scan(recording, spans.tolist(), None, quietly)
    found = judge(recording, seen, np.rint(spans * fs).astype(np.int64))
    unmarked = stretches.without(silences, marked) if len(marked) else silences
    vf = stretches.at_least(stretches.overlap(found.vf, unmarked), VF_SECONDS * fs - 1)
    asystole = long_enough(stretches.overlap(found.asystole, unmarked), recording)
    if unreadable is None:
        lost = stretches.union(found.unreadable, _passed_over(seen, silences))
        unreadable = stretches.union(stretches.overlap(lost, silences), marked)
    unreadable = stretches.without(unreadable, stretches.union(vf, asystole))
    return _survey(recording, Verdicts(r_peaks, unreadable, vf, asystole), seen.seconds)


def _passed_over(seen: Scan, silences: Stretches) -> Stretches:
    """The parts of pauses between given beats in which the trace plainly has beats."""
    fs, evidence = seen.fs, seen.evidence
    pauses = stretches.at_least(silences, PAUSE_SECONDS * fs - 1)
    is_given = ~stretches.covers(_inside(pauses, _SAME_BEAT_SECONDS * fs), seen.r_peaks)
    if not is_given.any():
        return stretches.NONE
    # A P wave or an artefact in a true pause is small, or unlike a beat.
    plain = (evidence["height"] > _PLAIN_HEIGHT) & (evidence["credibility"] > _CREDIBLE)
    plain &= evidence["amplitude"] > _PLAIN_AMPLITUDE * np.median(evidence["amplitude"][is_given])
    plain &= stretches.covers(_inside(pauses, _BEAT_SECONDS * fs), seen.r_peaks)
    reach = round(PAUSE_SECONDS / 2 * fs) * np.array([-1, 1])
    return stretches.overlap(stretches.union(seen.r_peaks[plain, None] + reach), pauses)


def _inside(spans: Stretches, samples: float) -> Stretches:
    return np.asarray(spans + round(samples) * np.array([1, -1]))


def _survey(
    recording: Recording, found: Verdicts, seconds: Floats, model: TraceModel | None = None
) -> Survey:
    vf = seconds[:, VF]

    def episode(name: str, start: float, stop: float) -> Episode:
        # What asystole can be mistaken for, on a live lead, is fine fibrillation.
        mean = float(vf[int(start) : math.ceil(stop)].mean())
        return Episode(name, start, stop, None, mean if name == "vf" else 1 - mean)

    arrests = [
        episode(name, *span)
        for name, spans in (("vf", found.vf), ("asystole", found.asystole))
        for span in (spans / recording.fs).tolist()
    ]
    arrests.sort(key=lambda arrest: arrest.start_s)
    return Survey(
        found.r_peaks, found.unreadable, tuple(arrests), recording.fs, recording.duration, model
    )
