"""The `ec57` protocol: find and label DS2's beats, and score them beat by beat as EC57 does."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import trim_mean

from htmrs import ecg
from htmrs._utils.files import StrPath
from htmrs.ecg.annotation import Annotation
from htmrs.ecg.beats.recipe import Recipe
from htmrs.ecg.io.labelled import LabelledRecord
from htmrs.ecg.io.reading import read_noise
from htmrs.ecg.io.reference import AAMI, read_marks
from htmrs.ecg.recording import Recording
from htmrs.evaluation.beats.labelling import MODEL, learn_with_ablations
from htmrs.evaluation.beats.splits import DS1, DS2
from htmrs.evaluation.datasets import physionet_records
from htmrs.evaluation.metrics import Confusion, percent
from htmrs.evaluation.result import Cells, Result, cell
from htmrs.jobs import HERE, Jobs

METHOD = (
    "Trained on DS1. DS2's beats are found and labelled, then matched one to one with the "
    "reference within 150 ms, from 5:00 on and outside ventricular flutter. The classes are "
    "those of WFDB's bxb, in which escape beats from above the ventricles are S. Noise is "
    "electrode motion, on both leads and throughout."
)
CREDIT = (
    "Data: the MIT-BIH Arrhythmia Database (Moody & Mark 2001) and Noise Stress Test Database "
    "(Moody, Muldrow & Mark 1984), from PhysioNet (Goldberger et al. 2000)."
)
# The match window and the learning period of ANSI/AAMI EC57.
MATCH_SECONDS, LEARNING_SECONDS = 0.15, 300
# Three of the six signal-to-noise ratios of the Noise Stress Test Database's own records.
NOISE_DECIBELS = (18, 12, 6)
NOTHING = "-"
CLASSES = (*"NSVFQ", NOTHING)
"""`NOTHING` stands for no beat."""
# Unlike the literature, `bxb` counts atrial and junctional escape beats (e and j) as S.
_SYMBOLS = {"N": "NLRB", "S": "AaJSejn", "V": "VEr", "F": "F", "Q": "/fQ?"}
BXB = {symbol: label for label, symbols in _SYMBOLS.items() for symbol in symbols}
"""The class that WFDB's `bxb`, the standard's comparator, gives each beat symbol."""


@dataclass(frozen=True)
class Score:
    hits: int
    misses: int
    false_alarms: int

    @property
    def sensitivity(self) -> float | None:
        return percent(self.hits, self.hits + self.misses)

    @property
    def predictivity(self) -> float | None:
        return percent(self.hits, self.hits + self.false_alarms)


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    noise = read_noise(next(physionet_records("nstdb", ["em"], data)))
    train = [LabelledRecord.read(path) for path in physionet_records("mitdb", DS1, data)]
    models = learn_with_ablations(train, Recipe(), jobs)
    paths = [path.absolute() for path in physionet_records("mitdb", DS2, data)]
    found = jobs.map(partial(_under_each_condition, models, noise), paths, "Labelling DS2")
    clean = {name: record["clean"] for name, record in zip(DS2, found, strict=True)}
    totals = {
        condition: Confusion.total(record[condition] for record in found) for condition in found[0]
    }
    # Record 232 has three quarters of DS2's S beats.
    totals["clean, without 232"] = Confusion.total(clean[name] for name in clean if name != "232")
    tables = {"By record, %": _table("record", clean), "Gross, %": _table("condition", totals)}
    measured = {"gross": _as_json(totals), "records": _as_json(clean)}
    return Result("ec57", METHOD, CREDIT, tables, measured)


def _under_each_condition(
    models: dict[str, ecg.BeatModel], noise: Recording, path: Path
) -> dict[str, Confusion]:
    recording = ecg.read(path)
    samples, symbols = read_marks(path, fs=recording.fs)
    normal = samples[[AAMI.get(symbol) == "N" for symbol in symbols]]
    results = {"clean": ecg.annotate(recording, models[MODEL])}
    for db in NOISE_DECIBELS:
        results[f"{db} dB"] = ecg.annotate(with_noise(recording, normal, noise, db), models[MODEL])
    for name in [name for name in models if name != MODEL]:
        results[f"clean, {name}"] = ecg.annotate(recording, models[name])
    return {condition: compare(samples, symbols, result) for condition, result in results.items()}


def _table(heading: str, rows: dict[str, Confusion]) -> Cells:
    def percentages(confusion: Confusion) -> list[str]:
        return [
            cell(value)
            for s in scores(confusion).values()
            for value in (s.sensitivity, s.predictivity)
        ]

    header = [heading, *(f"{kind} {of}" for kind in ("QRS", "VEB", "SVEB") for of in ("Se", "+P"))]
    return header, [[name, *percentages(confusion)] for name, confusion in rows.items()]


def _as_json(rows: dict[str, Confusion]) -> dict[str, object]:
    return {
        name: {
            kind: {"se": score.sensitivity, "ppv": score.predictivity, **asdict(score)}
            for kind, score in scores(confusion).items()
        }
        for name, confusion in rows.items()
    }


def match(reference: NDArray[np.int64], found: NDArray[np.int64], reach: float) -> NDArray[np.intp]:
    """For each reference beat, the index of its partner in `found`, or -1. The closest go first."""
    first = np.searchsorted(found, reference - reach)
    counts = np.searchsorted(found, reference + reach, side="right") - first
    ours = np.repeat(np.arange(len(reference)), counts)
    theirs = first[ours] + np.arange(len(ours)) - (np.cumsum(counts) - counts)[ours]
    order = np.argsort(np.abs(reference[ours] - found[theirs]), kind="stable")
    partners, taken = np.full(len(reference), -1), set()
    for beat, other in zip(ours[order].tolist(), theirs[order].tolist(), strict=True):
        if partners[beat] < 0 and other not in taken:
            partners[beat] = other
            taken.add(other)
    return partners


def compare(samples: NDArray[np.int64], symbols: NDArray[np.str_], result: Annotation) -> Confusion:
    """Pair the beats among all of a record's annotations with those in `result`."""
    is_beat = np.isin(symbols, list(BXB))
    beats, classes = samples[is_beat], [BXB[symbol] for symbol in symbols[is_beat]]
    partners = match(beats, result.samples, MATCH_SECONDS * result.fs)
    extra = np.setdiff1d(np.arange(len(result)), partners)

    times = np.concatenate([beats, result.samples[extra]])
    truths = np.array(classes + [NOTHING] * len(extra))
    labels = np.append(result.labels, NOTHING)[np.concatenate([partners, extra])]
    # "[" and "]" enclose flutter and fibrillation.
    brackets = np.isin(symbols, ["[", "]"])
    latest = np.append("]", symbols[brackets])[np.searchsorted(samples[brackets], times)]
    scored = (times >= LEARNING_SECONDS * result.fs) & (latest == "]")
    return Confusion.of(CLASSES, truths[scored], labels[scored])


def scores(confusion: Confusion) -> dict[str, Score]:
    """The scores for all beats (QRS), ventricular ones (VEB) and supraventricular ones (SVEB)."""

    def score(kinds: str, excused: str = "") -> Score:
        positive = np.isin(CLASSES, list(kinds))
        negative = ~np.isin(CLASSES, list(kinds + excused))
        parts = (positive, positive), (positive, ~positive), (negative, positive)
        return Score(*(int(confusion.counts[rows][:, columns].sum()) for rows, columns in parts))

    return {"QRS": score("NSVFQ"), "VEB": score("V", excused="FQ"), "SVEB": score("S", excused="Q")}


def with_noise(
    recording: Recording, normal_beats: NDArray[np.int64], noise: Recording, decibels: float
) -> Recording:
    """`recording` with each lead's noise scaled to a signal-to-noise ratio, as WFDB's `nst` has it.

    The signal's power is an eighth of the squared height of its first 300 normal QRS complexes.
    The noise's is its variance within a second, so that slow drift does not count. Both are means
    without the lowest and highest 5%.
    """
    signal = recording.window(0, len(recording))
    reach, second = round(0.05 * recording.fs), round(recording.fs)
    around = (normal_beats[:300, None] + np.arange(-reach, reach + 1)).clip(0, len(signal) - 1)
    signal_power = trim_mean(np.ptp(signal[around], axis=1), 0.05) ** 2 / 8
    added = noise.window(0, len(signal))
    seconds = added[: 300 * second].reshape(-1, second, noise.n_leads)
    noise_power = trim_mean(seconds.std(axis=1), 0.05) ** 2
    gain = np.sqrt(signal_power / noise_power / 10 ** (decibels / 10))
    return Recording(signal + gain * added, recording.fs, recording.leads)
