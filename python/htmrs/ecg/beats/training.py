"""Training a beat model on annotated records."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import checks
from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.beats.augmentation import Stock, noise_windows, vary, ventricular_windows
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.beats.recipe import Recipe
from htmrs.ecg.features import segments
from htmrs.ecg.features.extraction import VERSION, Senses, sense
from htmrs.ecg.io.labelled import LabelledRecord, Labels, find_records, label_map, relabel
from htmrs.ecg.io.reading import read
from htmrs.ecg.io.reference import AAMI
from htmrs.ecg.recording import Recording
from htmrs.networks.signal.network import SignalNetwork

# Strips are seen about this many times in all, and past it each gives fewer beats.
_VIEWS = 2000


@dataclass(frozen=True)
class Examples:
    """Beats to learn from, and how many of each label the records really hold."""

    senses: Senses
    labels: NDArray[np.str_]
    names: Labels
    natural: Mapping[str, int]
    fingerprints: Sequence[str]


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
    names, seed = label_map(labels), checks.seed(random_state)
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

    strips = [(record, span) for record in records for span in segments.spans(len(record.samples))]
    variations = min(recipe.variations, max(1, _VIEWS // len(strips) - 1))
    thinning = min(1, _VIEWS / len(strips) / (1 + variations))
    random = np.random.default_rng(seed)
    parts, labels, ventricular = [], [], []

    def sample(beats: segments.Strip, symbols: NDArray[np.str_], quota: int) -> None:
        senses = sense(beats)
        chosen = _choose(senses, symbols, names, math.ceil(quota * thinning), random)
        parts.append(_taken(senses, chosen))
        labels.append(relabel(symbols[chosen], names))

    for record, span in progress(strips, "Reading beats"):
        beats = _cut(record.recording, record.samples[span])
        sample(beats, record.symbols[span], recipe.original_quota)
        ventricular.append(ventricular_windows(beats, record.symbols[span]))
    stock = Stock(noise_windows(noise, random), [own for own in ventricular if len(own)])
    for record, span in progress(strips * variations, "Varying beats"):
        # Marks are shifted as a detector's are, and beats made broader or narrower.
        shifts = random.normal(0, 0.015 * record.recording.fs, span.stop - span.start)
        marks = np.sort(record.samples[span] + shifts.astype(np.int64))
        beats = _cut(record.recording, marks, stretch=random.lognormal(0, 0.1))
        sample(*vary(beats, record.symbols[span], recipe.chances, stock, random), recipe.quota)
    joined = Senses(*(np.concatenate(own) for own in zip(*parts, strict=True)))
    fingerprints = [record.fingerprint for record in records]
    return Examples(joined, np.concatenate(labels), names, natural, fingerprints)


def learn(examples: Examples, recipe: Recipe, seed: int = 0) -> BeatModel:
    classes = np.array(list(examples.natural))
    inputs = examples.senses.inputs
    network = SignalNetwork.learn(recipe.branches, recipe.top, inputs, examples.labels, seed)
    # Rare classes were sampled far more often than they occur.
    shown = (examples.labels[:, None] == classes).sum(axis=0)
    priors = ((np.array(list(examples.natural.values())) + 1) / (shown + 1)) ** recipe.prior
    return BeatModel(
        network.announcing(classes),
        VERSION,
        priors.astype(np.float32),
        dict(examples.names),
        dict(examples.natural),
        frozenset(examples.fingerprints),
    )


def _cut(recording: Recording, samples: NDArray[np.int64], stretch: float = 1.0) -> segments.Strip:
    intervals = segments.intervals(samples, recording.fs, np.empty((0, 2), np.int64))
    return segments.cut(recording, samples, intervals, stretch)


def _choose(
    senses: Senses,
    symbols: NDArray[np.str_],
    names: Labels,
    quota: int,
    random: np.random.Generator,
) -> NDArray[np.intp]:
    """Some beats of each symbol. Among normal ones, the early and the odd are likelier."""
    early, odd = senses.earliness, senses.oddness + 0.3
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
    padding = [(0, 0), (0, segments.MAX_LEADS - taken.shape.shape[1]), (0, 0)]
    return taken._replace(
        shape=np.pad(taken.shape, padding), departure=np.pad(taken.departure, padding)
    )
