"""What the atrial model learns from. None of it is in DS2, svdb, afdb or cpsc2021."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs import ecg
from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.annotation import rr_breaks
from htmrs.ecg.beats.model import default_model
from htmrs.ecg.features import segments
from htmrs.ecg.rhythm.atrial import AtrialModel
from htmrs.ecg.rhythm.atrial_training import UNKNOWN, Timed, Traced, learn_signal, learn_timing
from htmrs.evaluation.beats.splits import DS1
from htmrs.evaluation.datasets import physionet_records, read_labels, required_folder
from htmrs.evaluation.rhythms.beat_series import BeatSeries, load, read_series

CREDIT = (
    "Data: the MIT-BIH Arrhythmia and Atrial Fibrillation Databases (Moody & Mark 2001, 1983), the "
    "Long-Term AF Database (Petrutiu et al. 2007), the Normal Sinus Rhythm RR Interval Database "
    "(Stein & Goldsmith), PTB-XL (Wagner et al. 2020), the 2017 Challenge (Clifford et al. 2017) "
    "and CPSC 2021 (Wang et al. 2021), from PhysioNet (Goldberger et al. 2000); and VitalDB's "
    "arrhythmia labels (Eun et al. 2025)."
)


@dataclass(frozen=True, eq=False)
class HandHeld:
    """A strip of the 2017 Challenge."""

    label: str
    """N for normal, A for fibrillation, O for another rhythm, or ~ for too noisy."""
    annotation: ecg.Annotation
    beats: list[Traced]
    early: NDArray[np.bool_]
    """Which beats the beat model takes for S, before any feedback."""


def in_af(notes: NDArray[np.str_]) -> NDArray[np.int8]:
    """Flutter counts neither way: its intervals may be those of any rhythm."""
    return np.where(np.isin(notes, ["(AFL", ""]), UNKNOWN, notes == "(AFIB").astype(np.int8)


def timed(series: BeatSeries) -> Timed:
    rr = series.rr
    return Timed(np.where(rr < 4, rr, np.nan), series.labels, in_af(series.rhythms))


def always_timed(data: StrPath | None) -> list[Timed]:
    """The beat times that no protocol tests on."""
    ds1 = map(read_series, physionet_records("mitdb", DS1, data))
    return [timed(series) for series in (*load("ltafdb", data), *ds1)]


def all_timed(data: StrPath | None) -> list[Timed]:
    return [*always_timed(data), *map(timed, [*load("vitaldb", data), *load("nsr2db", data)])]


def always_traced(data: StrPath | None, progress: Progress = quietly) -> list[Traced]:
    """The signals that no protocol on fibrillation tests on: DS1, lead by lead too, and PTB-XL."""
    strips = []
    for record in progress(list(physionet_records("mitdb", DS1, data)), "Reading DS1"):
        recording, series = ecg.read(record), read_series(record)
        annotation = ecg.annotate(recording)
        nearest = series.times.searchsorted(annotation.times).clip(max=len(series.times) - 1)
        for both in _traced(recording, annotation, in_af(series.rhythms)[nearest]):
            strips += [both._replace(segments=both.segments[:, leads]) for leads in ([0, 1], [1])]
    folder = required_folder("ptbxl", data)
    for name, codes in progress(_labels(folder, "codes"), "Reading PTB-XL"):
        if "PACE" not in codes.split():
            recording = ecg.read(folder / name)
            af = not {"AFIB", "AFLT"}.isdisjoint(codes.split())
            # Its strips are a third as long as the hand-held ones, so each counts twice.
            strips += 2 * list(_traced(recording, ecg.annotate(recording), np.array(af)))
    return strips


def hand_held(data: StrPath | None, progress: Progress = quietly) -> list[HandHeld]:
    folder, model, strips = required_folder("cinc2017", data), default_model(), []
    for name, label in progress(_labels(folder, "label"), "Reading hand-held strips"):
        annotation = ecg.annotate(recording := ecg.read(folder / name))
        beats = list(_traced(recording, annotation, np.array(label == "A")))
        alone = model.probabilities(recording, annotation.samples)
        strips.append(HandHeld(label, annotation, beats, alone[:, model.classes.index("S")] > 0.5))
    return strips


def to_learn(strips: Sequence[HandHeld]) -> list[Traced]:
    """Half of the normal strips are enough."""
    kept = (strip for number, strip in enumerate(strips) if strip.label != "N" or number % 2)
    return [beats for strip in kept for beats in strip.beats]


def learn_from_all(data: StrPath | None = None, progress: Progress = quietly) -> AtrialModel:
    timing = learn_timing(all_timed(data))
    strips = [*always_traced(data, progress), *to_learn(hand_held(data, progress))]
    return learn_signal(timing, strips)


def _labels(folder: Path, column: str) -> list[tuple[str, str]]:
    return sorted((row["record"], row[column]) for row in read_labels(folder, "record", column))


def _traced(
    recording: ecg.Recording, annotation: ecg.Annotation, af: NDArray[np.int8]
) -> Iterator[Traced]:
    r_peaks, af = annotation.samples, np.broadcast_to(af, len(annotation)).astype(np.int8)
    breaks = rr_breaks(annotation.unreadable, annotation.rhythms, annotation.fs)
    rr = segments.rr_intervals(r_peaks, annotation.fs, breaks)
    ventricular = np.isin(annotation.labels, ["V", "F"])
    for span in segments.spans(len(r_peaks)):
        strip = segments.cut(recording, r_peaks[span], rr[span])
        yield Traced(strip.segments, strip.rr, ventricular[span], af[span])
