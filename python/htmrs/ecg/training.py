"""Training a beat model on annotated records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from htmrs import _checks
from htmrs._signal_model import SignalModel, Top
from htmrs.branch import Branch
from htmrs.ecg import strip
from htmrs.ecg.augmentation import Chances, Variation, noise_windows
from htmrs.ecg.labelled import LabelledRecord, Labels, find_records, label_map, relabel
from htmrs.ecg.model import BeatModel
from htmrs.ecg.neighbours import Floats
from htmrs.ecg.reading import read
from htmrs.ecg.recording import Recording
from htmrs.ecg.reference import AAMI
from htmrs.ecg.senses import Senses, sense
from htmrs.files import StrPath
from htmrs.progress import Progress, quietly

# Strips are seen about this many times in all, and past it each gives fewer beats.
_VIEWS = 480


@dataclass(frozen=True)
class Recipe:
    """How a beat model is made. The defaults suit patients that it has never seen.

    Attributes:
        branches: One for each of `Senses`.
        variations: The most variations of each strip.
        quota: The most beats with one symbol that are taken from a variation. Normal beats get
            three times as many.
        original_quota: The same for the strip as it was recorded.
        prior: How far classes get back their natural frequency, from 0 to 1.
    """

    branches: tuple[Branch, ...] = (
        Branch("shape", field=10, stride=2, cells=8, mixed=True),
        Branch("shape", field=10, stride=2, cells=8, mixed=True),
        Branch("level", groups=4, weight=1.5),
        Branch("level", groups=4, weight=0.5),
    )
    top: Top = field(default=Top(landmarks=768, sharpness=2.0, ridge=1.0))
    chances: Chances = field(default=Chances())
    variations: int = 11
    quota: int = 60
    original_quota: int = 150
    prior: float = 0.6


@dataclass(frozen=True)
class Examples:
    """Beats to learn from, and how many of each label the records really hold."""

    senses: Senses
    labels: NDArray[np.str_]
    names: Labels
    natural: Mapping[str, int]


def train(
    records: StrPath | Iterable[StrPath],
    *,
    labels: Mapping[str, str | None] | None = None,
    annotator: str = "atr",
    noise: Iterable[StrPath] = (),
    random_state: int | None = 0,
    progress: Progress = quietly,
) -> BeatModel:
    """A beat model that has learned from annotated records, or from folders of them.

    Args:
        records: WFDB records, each with an annotation file beside it.
        labels: The label for each beat symbol that is not to have its AAMI class (N, S, V, F or
            Q), such as `{"L": "LBBB", "R": "RBBB"}`. Beats mapped to None are not learned.
        annotator: The annotation files' extension.
        noise: Recordings of pure noise to add to some examples. The default is simulated noise.
        random_state: The seed. One seed gives one model.
    """
    names, seed = label_map(labels), _checks.seed(random_state)
    opened = [LabelledRecord.read(path, annotator) for path in find_records(records, annotator)]
    examples = gather(opened, names, Recipe(), [read(path) for path in noise], seed, progress)
    for _ in progress([0], "Learning"):
        model = learn(examples, Recipe(), seed)
    return model


def gather(
    records: Sequence[LabelledRecord],
    names: Labels,
    recipe: Recipe,
    noise: Sequence[Recording] = (),
    seed: int = 0,
    progress: Progress = quietly,
) -> Examples:
    """A bounded sample of the records' beats, and of variations on them."""
    natural = Counter(dict.fromkeys(names.values(), 0))
    for record in records:
        natural.update(label for label in relabel(record.symbols, names).tolist() if label)
    if len(present := +natural) < 2:
        raise ValueError(f"expected beats of at least two classes, got {', '.join(present) or 0}")

    strips = [(record, span) for record in records for span in strip.spans(len(record.samples))]
    variations = min(recipe.variations, max(1, _VIEWS // len(strips) - 1))
    thinning = min(1, _VIEWS / len(strips) / (1 + variations))
    random = np.random.default_rng(seed)
    windows = noise_windows(noise, random)
    parts, labels = [], []
    for record, span in progress(strips, "Reading beats"):
        views = _views(record, span, variations, recipe.chances, windows, random)
        for number, (beats, symbols) in enumerate(views):
            senses, quota = sense(beats), recipe.quota if number else recipe.original_quota
            chosen = _choose(senses, symbols, names, int(np.ceil(quota * thinning)), random)
            parts.append(_taken(senses, chosen))
            labels.append(relabel(symbols[chosen], names))
    joined = Senses(*(np.concatenate(own) for own in zip(*parts, strict=True)))
    return Examples(joined, np.concatenate(labels), names, natural)


def learn(examples: Examples, recipe: Recipe, seed: int = 0) -> BeatModel:
    classes = np.array(list(examples.natural))
    network = SignalModel.learn(recipe.branches, recipe.top, examples.senses, examples.labels, seed)
    # Rare classes were sampled far more often than they occur.
    shown = (examples.labels[:, None] == classes).sum(axis=0)
    priors = ((np.array(list(examples.natural.values())) + 1) / (shown + 1)) ** recipe.prior
    return BeatModel(network.announcing(classes), examples.names, priors)


def _views(
    record: LabelledRecord,
    span: slice,
    variations: int,
    chances: Chances,
    noise: Floats,
    random: np.random.Generator,
) -> Iterator[tuple[strip.Strip, NDArray[np.str_]]]:
    """A strip and its symbols as they were recorded, and then their variations."""
    samples, symbols, fs = record.samples[span], record.symbols[span], record.recording.fs
    recording = record.recording
    intervals = strip.intervals(samples, fs, np.empty((0, 2), np.int64))
    yield strip.cut(recording, samples, intervals), symbols
    for _ in range(variations):
        shifts = np.rint(random.normal(0, 0.015 * fs, len(samples))).astype(np.int64)
        marks = np.sort(samples + shifts)
        intervals = strip.intervals(marks, fs, np.empty((0, 2), np.int64))
        beats = strip.cut(recording, marks, intervals, stretch=random.lognormal(0, 0.1))
        varied = Variation(beats, symbols, chances, noise, random)
        yield varied.strip, varied.symbols


def _choose(
    senses: Senses,
    symbols: NDArray[np.str_],
    names: Labels,
    quota: int,
    random: np.random.Generator,
) -> NDArray[np.intp]:
    """Some beats of each symbol. Among normal ones, the early and the odd are likelier."""
    early, odd = -senses.rhythm[:, 0, 0], senses.likeness[:, 0, 0] + 0.3
    interest = 0.075 + early.clip(0) + odd.clip(0)
    chosen = [np.empty(0, np.intp)]
    for symbol in np.intersect1d(symbols, list(names)):
        own, normal = np.flatnonzero(symbols == symbol), AAMI.get(symbol) == "N"
        turns = random.exponential(size=len(own)) / (interest[own] if normal else 1)
        chosen.append(own[np.argsort(turns)[: quota * (3 if normal else 1)]])
    return np.concatenate(chosen)


def _taken(senses: Senses, chosen: NDArray[np.intp]) -> Senses:
    """The chosen beats, with silent leads added so that all examples have as many."""
    taken = Senses(*(own[chosen] for own in senses))
    padding = [(0, 0), (0, strip.MAX_LEADS - taken.shape.shape[1]), (0, 0)]
    return taken._replace(
        shape=np.pad(taken.shape, padding), departure=np.pad(taken.departure, padding)
    )
