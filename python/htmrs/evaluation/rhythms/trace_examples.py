"""What the trace model learns from: augmented excerpts of records, labelled second by second."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray
from scipy import ndimage

from htmrs._utils.files import StrPath
from htmrs.ecg import stretches
from htmrs.ecg.detection import Chunk
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.io.reading import read
from htmrs.ecg.io.rhythm_marks import read_rhythm_marks
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.arrests import windows
from htmrs.ecg.rhythm.arrests.model import BRANCHES, CLASSES, TraceModel
from htmrs.ecg.rhythm.arrests.screening import Screening
from htmrs.ecg.rhythm.arrests.windows import Windows
from htmrs.evaluation.beats.splits import DS1, NOISE
from htmrs.evaluation.datasets import read_labels, required_folder
from htmrs.evaluation.rhythms.trace_augmentation import Trace, arrested, augmented, swings
from htmrs.jobs import HERE, Jobs
from htmrs.networks.branch import Branch

VF_NOTES = ("(VF", "(VFIB", "(VFL")
FOLDS = 3
# For each database, the augmented copies of a record, and the most windows of a class from a copy.
_DRAWS = {
    "vfdb": (16, 35),
    "mitdb": (6, 40),
    "nstdb": (6, 60),
    "cinc2015": (5, 6),
    "cinc2017": (2, 5),
}
# The further copies of a record that get simulated fibrillation.
_ARRESTED = {"mitdb": 4, "cinc2015": 2}
# The pieces of each class that a record lends to others, and their length.
_DONORS, _DONOR_SECONDS = 12, 6
# The Challenge has a monitor sound within this many seconds of an event's onset.
_ALARM_SECONDS = 10
# A beat under this mean correlation with its neighbours is odd. Chosen by eye.
_TYPICAL = 0.65

Labels = NDArray[np.str_]
_Rules = dict[str, NDArray[np.bool_]]
"""The seconds of each class. An earlier class wins."""


@dataclass(frozen=True)
class Source:
    """A record of a database, with its row of labels.csv if there is one."""

    path: Path
    database: str
    fold: int
    about: dict[str, str]

    def recording(self) -> Recording:
        """With all its leads, even those that hold only noise."""
        count = len(wfdb.read_header(self.path).signals)
        return read(self.path, leads=[str(number + 1) for number in range(count)])


@dataclass(frozen=True, eq=False)
class Examples:
    """The labelled windows of one source."""

    source: Source
    windows: Windows
    labels: Labels
    spliced: NDArray[np.bool_]
    """Which of them are from a copy that borrows from vfdb."""

    def without(self, database: str) -> "Examples":
        """Those that show nothing of a `database`."""
        kept = (self.source.database != database) & ~(self.spliced & (database == "vfdb"))
        windows = Windows(*(values[kept] for values in self.windows))
        return Examples(self.source, windows, self.labels[kept], self.spliced[kept])


def sources(database: str, data: StrPath | None = None) -> list[Source]:
    """The records in order of name, dealt into folds in turn."""
    folder = required_folder(database, data).resolve()
    if database.startswith("cinc"):
        rows = {row["record"]: row for row in read_labels(folder, "record")}
    else:
        listed = {"mitdb": DS1, "nstdb": [*NOISE, "bw"]}.get(database)
        rows = {name: {} for name in listed or [file.stem for file in folder.glob("*.hea")]}
    named = enumerate(sorted(rows))
    return [Source(folder / name, database, at % FOLDS, rows[name]) for at, name in named]


def collect(data: StrPath | None = None, jobs: Jobs = HERE) -> list[Examples]:
    """The examples of all the training records. The last fold of cinc2017 is kept for testing."""
    every = [source for database in _DRAWS for source in sources(database, data)]
    wanted = [
        source
        for source in every
        if source.database != "cinc2017"
        or (source.fold < FOLDS - 1 and source.about["label"] in "N~")
    ]
    # Only the first half of each noise record is learned, since ec57 tests with the second.
    noises = [_signal(source)[0] for source in every if source.database == "nstdb"]
    vfdb = [source for source in every if source.database == "vfdb"]
    donors: list[list[Trace]] = [[] for _ in range(FOLDS)]
    for source, pieces in zip(vfdb, jobs.map(_donors, vfdb, "Cutting arrhythmias"), strict=True):
        donors[source.fold] += pieces
    return jobs.map(partial(_examples, noises, donors), wanted, "Cutting examples")


def learn(examples: Sequence[Examples], branches: tuple[Branch, ...] = BRANCHES) -> TraceModel:
    pooled = Windows(*map(np.concatenate, zip(*(part.windows for part in examples), strict=True)))
    return TraceModel.learn(pooled, np.concatenate([part.labels for part in examples]), branches)


def notes_at(record: Path, times: NDArray[np.floating]) -> Labels:
    """The note of the rhythm that the record's annotators give each of the `times`."""
    starts, notes = read_rhythm_marks(record)
    return np.append("", notes)[starts.searchsorted(times, "right")]


def _signal(source: Source) -> tuple[Floats, float]:
    recording = source.recording()
    length = len(recording) // (2 if source.database == "nstdb" else 1)
    return recording.window(0, length), recording.fs


def _random(source: Source) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(source.path.name.encode()))


def _donors(source: Source) -> list[Trace]:
    """Some pieces of a record's fibrillation and of its tachycardia, to put into other records."""
    chunk, random = Chunk.of(*_signal(source)), _random(source)
    labels, length, pieces = _labels(source, chunk), round(_DONOR_SECONDS * chunk.fs), []
    for name in ("vf", "vt"):
        whole = ndimage.minimum_filter1d(labels == name, _DONOR_SECONDS + 1, mode="constant")
        for middle in random.permutation(np.flatnonzero(whole))[:_DONORS]:
            values = chunk.signal[round(middle * chunk.fs) - length // 2 :][:length]
            pieces.append(Trace(np.nan_to_num(values), chunk.fs, np.full(_DONOR_SECONDS, name)))
    return pieces


def _examples(
    noises: Sequence[Floats], donors: Sequence[Sequence[Trace]], source: Source
) -> Examples:
    """A record borrows only from the `donors` of its own fold, so that no fold shows another."""
    random = _random(source)
    original = Chunk.of(*_signal(source))
    truth = _labels(source, original)
    copies, quota = _DRAWS[source.database]
    parts, labels, spliced = [], [], []
    for copy in range(copies + _ARRESTED.get(source.database, 0)):
        chunk, trace = original, Trace(original.signal, original.fs, truth)
        if copy >= copies:
            trace = augmented(arrested(trace, random), noises, (), random)
            chunk = Chunk.of(trace.signal, trace.fs)
        elif copy:
            borrowed = donors[source.fold] if source.database != "vfdb" else ()
            trace = augmented(trace, noises, borrowed, random)
            chunk = Chunk.of(trace.signal, trace.fs)
        chosen = np.concatenate(list(_choose(chunk, trace.labels, quota, random)))
        parts.append(windows.around(chunk, chosen))
        labels.append(trace.labels[chosen])
        spliced.append(np.full(len(chosen), trace.spliced))
    joined = Windows(*map(np.concatenate, zip(*parts, strict=True)))
    return Examples(source, joined, np.concatenate(labels), np.concatenate(spliced))


def _choose(
    chunk: Chunk, labels: Labels, quota: int, random: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Some doubtful seconds of each class, since the model is asked about no others."""
    doubtful = Screening.of(chunk).doubtful
    for name in CLASSES:
        yield random.permutation(np.flatnonzero(doubtful & (labels == name)))[:quota]


def _labels(source: Source, chunk: Chunk) -> Labels:
    """For each second, one of `CLASSES`, or "" where that is not known.

    Annotators marked rhythms and alarms, but not artefact. That is model-labelled: it is what the
    detector cannot read, or reads as odd beats, in a heart that is known to have none.
    """
    seconds = _Seconds(chunk)
    if source.database == "nstdb":
        return np.full(len(seconds.middles), "artefact")
    label = {"cinc2017": _by_strip, "cinc2015": _by_alarm}.get(source.database, _by_rhythm)
    rules = label(source, seconds)
    return np.select(list(rules.values()), list(rules), "")


class _Seconds:
    """What the detector made of each second of a record."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk, self.times = chunk, chunk.r_peaks / chunk.fs
        self.middles = np.arange(np.ceil(len(chunk.signal) / chunk.fs)) + 0.5
        self.lost = stretches.covers(chunk.unreadable, (self.middles * chunk.fs).astype(np.int64))

    def beats(self, where: NDArray[np.bool_], reach: float = 1) -> NDArray[np.intp]:
        """How many of these beats lie within `reach` seconds."""
        times = self.times[where]
        return times.searchsorted(self.middles + reach) - times.searchsorted(self.middles - reach)


def _by_strip(source: Source, seconds: _Seconds) -> _Rules:
    odd = seconds.beats(seconds.chunk.evidence["typicality"] < _TYPICAL)
    normal = source.about["label"] == "N"
    return {"artefact": seconds.lost | (odd >= 2), "organised": normal & (odd == 0)}


def _by_alarm(source: Source, seconds: _Seconds) -> _Rules:
    evidence, left = seconds.chunk.evidence, seconds.middles[-1] - seconds.middles
    strange = seconds.beats((evidence["typicality"] < _TYPICAL) & (evidence["correlation"] < 0.93))
    alarm, true, late = source.about["alarm"], source.about["true"] == "1", left < _ALARM_SECONDS
    flutter, ventricular = true and alarm.endswith("Fib"), true and alarm.startswith("Ventricular")
    return {
        # The Challenge's flutter lasts 4 s or more.
        "vf": flutter & (left < 4),
        "artefact": (not true) & (seconds.lost | (late & (strange >= 2))),
        "organised": ~(ventricular & late) & ~seconds.lost & (strange == 0),
    }


def _by_rhythm(source: Source, seconds: _Seconds) -> _Rules:
    before, notes, after = (notes_at(source.path, seconds.middles + at) for at in (-0.7, 0, 0.7))
    steady, vf = (before == notes) & (notes == after), np.isin(notes, VF_NOTES)
    heights = ndimage.median_filter(swings(seconds.chunk.signal, seconds.chunk.fs), 5)
    beating = ~np.isin(notes, [*VF_NOTES, "(VT", "(HGEA", "(NOISE", "(ASYS", ""])
    beating &= steady | ~ndimage.maximum_filter1d(vf | (notes == "(VT"), 3)
    # vfdb's long stretches of VT go on into fibrillation without a new mark.
    lasting = ndimage.minimum_filter1d(notes == "(VT", 21) & (source.database == "vfdb")
    rr = np.diff(seconds.times, prepend=0)
    even, every = np.abs(np.diff(rr, prepend=0)) < 0.12 * rr, seconds.beats(rr >= 0, 2)
    regular = (seconds.beats(even & (rr > 0.27), 2) >= 0.75 * every) & (every >= 6)
    # Faster waves are flutter to one annotator and tachycardia to another.
    slow = (seconds.beats(rr > 0.27, 2) >= 0.75 * every) & ~seconds.lost
    mostly_lost = ndimage.uniform_filter1d(seconds.lost.astype(float), 21) > 0.5
    chaotic = lasting & mostly_lost & (heights > 0.3)
    return {
        "vf": (steady & vf) | chaotic,
        "vt": steady
        & (notes == "(VT")
        & (regular | (slow & ~ndimage.maximum_filter1d(lasting, 21))),
        "artefact": steady & np.where(notes == "(ASYS", heights < 0.2, beating & seconds.lost),
        "organised": ~seconds.lost & beating,
    }
