"""Labelling every beat of a recording."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.annotation import Annotation
from htmrs.ecg.beats.model import BeatModel, default_model
from htmrs.ecg.detection import Detection, detect, unreadable_between
from htmrs.ecg.recording import Recording


def annotate(
    recording: Recording,
    model: BeatModel | None = None,
    beats: ArrayLike | None = None,
    *,
    progress: Progress = quietly,
) -> Annotation:
    """Find and label the beats of `recording`, with the built-in model unless given another.

    Given `beats`, positions in samples, it labels exactly those, in the order given.

    Returns:
        Each beat's position, label and probabilities, and the unreadable stretches.

    >>> from htmrs import ecg
    >>> beat = ecg.simulate_beats(1, "N", random_state=0).windows[0]
    >>> ecg.annotate(ecg.Recording(np.tile(beat, 20), fs=360))
    Annotation(20 N, 0 S, 0 V, 0 F, 0 Q; 0 unreadable stretches)
    """
    recording, model = checked_recording(recording), checked_model(model)
    samples, unreadable = find_beats(recording, beats, progress)
    distinct, inverse = np.unique(samples, return_inverse=True)
    probabilities = np.empty((0, len(model.classes)), np.float32)
    if len(samples):
        for _ in progress([0], "Labelling beats"):
            probabilities = model.probabilities(recording, distinct, unreadable)[inverse]
    labels = np.array(model.classes, dtype=str)[probabilities.argmax(axis=1)]
    return Annotation(samples, labels, probabilities, model.classes, unreadable, recording.fs)


def checked_recording(recording: Recording) -> Recording:
    if not isinstance(recording, Recording):
        raise TypeError(
            "expected a recording from ecg.read(path) or ecg.Recording(signal, fs), "
            f"got {type(recording).__name__}"
        )
    return recording


def checked_model(model: BeatModel | None) -> BeatModel:
    """`model` if it labels beats, or the built-in one for None."""
    if model is not None and not isinstance(model, BeatModel):
        raise ValueError(f"expected a model trained on ECG records, got {type(model).__name__}")
    return model or default_model()


def find_beats(recording: Recording, given: ArrayLike | None, progress: Progress) -> Detection:
    """The beats that are `given`, in their order, or else those that the detector finds."""
    if given is None:
        return detect(recording, progress)
    samples = _positions(given, len(recording))
    return Detection(samples, unreadable_between(recording, np.unique(samples)))


def _positions(beats: ArrayLike, length: int) -> NDArray[np.int64]:
    given = np.asarray(beats)
    if given.ndim != 1 or given.dtype.kind not in "fiu":
        raise ValueError(f"expected a list of sample numbers, got {given.dtype} {given.shape}")
    if len(broken := given[given != np.rint(given)]):
        raise ValueError(f"beat positions count whole samples, got {broken[0]}")
    if len(outside := given[(given < 0) | (given >= length)]):
        raise ValueError(f"a beat at sample {outside[0]} is outside the {length} samples recorded")
    return given.astype(np.int64)
