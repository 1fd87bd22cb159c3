"""The families that a report shows: some beats of one label, clustered by shape."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import Annotation
from htmrs.ecg.beats.families import cluster
from htmrs.ecg.recording import Recording

# From the P wave to the end of the T wave.
BEFORE_SECONDS, AFTER_SECONDS = 0.25, 0.45
# Each beat costs a read from the file, and this many show the common families.
MOST_BEATS = 30
# As many as fit in a row of the report.
_MOST_FAMILIES = 4
# Shapes of unit length are this far apart when their correlation is 0.85.
_FAMILY_DISTANCE = 0.55


@dataclass(frozen=True)
class Family:
    label: str
    share: float
    """Its part of the beats with this label."""
    shapes: NDArray[np.float32]
    """Its members among those examined, shaped (beats, samples, leads), in millivolts."""


def find_families(recording: Recording, annotation: Annotation, label: str) -> list[Family]:
    """The largest families among some of the beats with `label`, spread over the recording."""
    samples = annotation.samples[annotation.labels == label]
    samples = samples[np.linspace(0, len(samples) - 1, min(len(samples), MOST_BEATS)).astype(int)]
    if not len(samples):
        return []
    before = round(BEFORE_SECONDS * recording.fs)
    shapes = np.stack([shape_at(recording, sample) for sample in samples])
    patterns = np.nan_to_num(shapes[:, before // 2 : 2 * before]).reshape(len(shapes), -1)
    patterns /= np.linalg.norm(patterns, axis=1, keepdims=True).clip(min=1e-12)
    ranked = np.argsort(-np.median(patterns @ patterns.T, axis=1), kind="stable")
    largest, *others = islice(cluster(patterns, ranked, _FAMILY_DISTANCE), _MOST_FAMILIES)
    shown = [largest, *(members for members in others if len(members) > 1)]
    return [Family(label, len(members) / len(shapes), shapes[members]) for members in shown]


def shape_at(recording: Recording, sample: int) -> NDArray[np.float32]:
    """The beat at `sample`, shaped (samples, leads), in millivolts from its baseline."""
    before, after = round(BEFORE_SECONDS * recording.fs), round(AFTER_SECONDS * recording.fs)
    return without_baseline(recording.window(sample - before, sample + after))


def without_baseline(window: NDArray[np.float32]) -> NDArray[np.float32]:
    """`window` with each lead's median at zero. Gaps stay NaN."""
    # numpy is slow along short rows.
    leads = np.ascontiguousarray(window.T)
    middle = (np.isfinite(leads).sum(axis=1, keepdims=True) - 1).clip(min=0) // 2
    centred: NDArray[np.float32] = leads - np.take_along_axis(np.sort(leads), middle, 1)
    return centred.T
