"""Labelling every beat and rhythm of a recording."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.annotation import Annotation
from htmrs.ecg.beats.identity import identify
from htmrs.ecg.beats.model import BeatModel, default_model
from htmrs.ecg.features.extraction import features_by_strip
from htmrs.ecg.features.saturation import without_saturation
from htmrs.ecg.io.given_beats import GivenBeats
from htmrs.ecg.io.objects import recording_from
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.level import EVIDENCE, RhythmLevel
from htmrs.ecg.rhythm.survey import Survey, survey, survey_between

# Beats a minute: above an infant's fastest tachycardia, and flutter with every wave conducted.
_FASTEST_RATE = 360


def annotate(
    recording: object,
    model: BeatModel | None = None,
    beats: ArrayLike | GivenBeats | None = None,
    *,
    fs: float | None = None,
    leads: str | Sequence[str] = (),
    progress: Progress = quietly,
) -> Annotation:
    """Find and label the beats of `recording`, with the built-in model unless given another.

    Args:
        recording: A `Recording`, a path, an array, a DataFrame, a wfdb record or an MNE Raw.
        beats: Positions in samples. It then labels exactly those, in the order given.
        fs: The sampling rate in Hz, for a source that does not show it.
        leads: The channels to use, by name or by number from 1. For an array, its columns' names.

    Returns:
        Each beat's position, label and probabilities, the rhythms, and the unreadable stretches.

    >>> from htmrs import ecg
    >>> beat = ecg.simulate_beats(1, "N", random_state=0).windows[0]
    >>> ecg.annotate(np.tile(beat, 20), fs=360)
    Annotation(20 N, 0 S, 0 V, 0 F, 0 Q; 0 unreadable stretches)
    """
    recording, model = recording_from(recording, fs, leads), checked_model(model)
    return label(recording, find_beats(recording, beats, progress), model, progress)


def label(
    recording: Recording, found: Survey, model: BeatModel, progress: Progress = quietly
) -> Annotation:
    """Label the beats that a survey `found`, and name the rhythms."""
    r_peaks, inverse = np.unique(found.r_peaks, return_inverse=True)
    sound = without_saturation(recording)
    level = RhythmLevel(sound, found, model)
    probabilities = np.empty((len(r_peaks), len(model.classes)), np.float32)
    evidence = np.empty(len(r_peaks), EVIDENCE)
    for _ in progress([0], "Labelling beats"):
        strips = features_by_strip(sound, r_peaks, found.breaks, model.beats_a_strip)
        for span, features in strips:
            seen = level.observe(r_peaks[span], features.strip, model.perceive(features))
            probabilities[span], evidence[span] = seen
    probabilities, af = level.feed_back(r_peaks, probabilities, evidence)
    return Annotation(
        found.r_peaks,
        np.array(model.classes, dtype=str)[probabilities.argmax(axis=1)[inverse]],
        probabilities[inverse],
        model.classes,
        found.unreadable,
        recording.fs,
        level.episodes(r_peaks, probabilities, af, evidence),
        conduction=level.conduction(r_peaks, probabilities),
        model=identify(model, recording),
        recording=recording,
    )


def checked_model(model: BeatModel | None) -> BeatModel:
    """`model` if it labels beats, or the built-in one for None."""
    if model is not None and not isinstance(model, BeatModel):
        raise ValueError(f"expected a model trained on ECG records, got {type(model).__name__}")
    return model or default_model()


def find_beats(
    recording: Recording, given: ArrayLike | GivenBeats | None, progress: Progress
) -> Survey:
    """The beats that are `given`, in their order, or else those that the detector finds."""
    if given is None:
        return _of_a_human(survey(recording, progress))
    if not isinstance(given, GivenBeats):
        return survey_between(recording, _positions(given, len(recording)))
    return survey_between(recording, _positions(given.samples, len(recording)), marked=given.marked)


def _of_a_human(found: Survey) -> Survey:
    rr = np.diff(found.r_peaks) / found.fs
    if len(rr) and (rate := 60 / np.median(rr)) > _FASTEST_RATE:
        raise ValueError(
            f"its beats come at {rate:.0f} a minute, and htmrs labels human hearts, up to "
            f"{_FASTEST_RATE}; check the sampling rate of {found.fs:g} Hz"
        )
    return found


def _positions(beats: ArrayLike, length: int) -> NDArray[np.int64]:
    given = np.asarray(beats)
    if given.ndim != 1 or given.dtype.kind not in "fiu":
        raise ValueError(f"expected a list of sample numbers, got {given.dtype} {given.shape}")
    if len(broken := given[given != np.rint(given)]):
        raise ValueError(f"beat positions count whole samples, got {broken[0]}")
    if len(outside := given[(given < 0) | (given > length)]):
        raise ValueError(f"a beat at sample {outside[0]} is outside the {length} samples recorded")
    # Some of PhysioNet's annotations have a beat on the sample after the last.
    return np.minimum(given.astype(np.int64), length - 1)
