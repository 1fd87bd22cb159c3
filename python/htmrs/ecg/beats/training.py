"""Training a beat model on annotated records."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from htmrs._utils import checks
from htmrs._utils.files import StrPath
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.beats import sampling
from htmrs.ecg.beats.augmentation import DonorPool, augment, noise_segments, ventricular_segments
from htmrs.ecg.beats.model import BeatModel, default_model
from htmrs.ecg.beats.recipe import Recipe
from htmrs.ecg.features import segments
from htmrs.ecg.features.extraction import Features, extract_features
from htmrs.ecg.features.names import WAVES, FeatureNames
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.io.labelled import LabelledRecord, Labels, find_records, label_map, relabel
from htmrs.ecg.io.reading import read_noise
from htmrs.ecg.io.reference import AAMI
from htmrs.ecg.recording import Recording
from htmrs.networks.signal.network import SignalNetwork

# Strips are seen about this many times in all, and past it each gives fewer beats. That bounds the
# time and memory of training, however many records there are.
_VIEWS = 2000
# Reading and cutting a strip takes longer than all the rest, so several copies share one cut.
_COPIES_A_CUT = 4


@dataclass(frozen=True)
class Examples:
    """Beats to learn from, and how many of each label the records really hold."""

    inputs: list[Floats]
    """What each branch sees of them, shaped (beats, channels, points)."""
    features: FeatureNames
    labels: NDArray[np.str_]
    names: Labels
    natural: Mapping[str, int]
    fingerprints: Sequence[str]


def train(
    records: StrPath | Iterable[StrPath],
    *,
    labels: Mapping[str, str | None] | None = None,
    annotator: str | None = None,
    noise: Iterable[StrPath] = (),
    random_state: int | None = 0,
    progress: Progress = quietly,
) -> BeatModel:
    """A beat model that has learned from annotated records, or from folders of them.

    Args:
        records: WFDB records, each with an annotation file beside it.
        labels: The label for each beat symbol that is not to have its AAMI class (N, S, V, F or
            Q), such as `{"L": "LBBB", "R": "RBBB"}`. Beats mapped to None are not learned.
        annotator: The annotation files' extension. By default a record's review (`.reviewed`) if
            it has one, and else "atr".
        noise: Recordings of pure noise to add to some examples. The default is simulated noise.
        random_state: The seed. One seed gives one model.

    Returns:
        A model for `ecg.annotate`, whose `save` writes it to a file.
    """
    names, seed = label_map(labels), checks.seed(random_state)
    found = find_records(records, annotator)
    opened = [LabelledRecord.read(path, annotator or "atr") for path in found]
    examples = gather(opened, names, Recipe(), list(map(read_noise, noise)), seed, progress)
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
    """A bounded sample of the records' beats, and of augmented copies of them."""
    natural = Counter(dict.fromkeys(names.values(), 0))
    for record in records:
        natural.update(label for label in relabel(record.symbols, names).tolist() if label)
    if len(present := +natural) < 2:
        raise ValueError(f"expected beats of at least two classes, got {', '.join(present) or 0}")

    strips = [(record, span) for record in records for span in segments.spans(len(record.samples))]
    augmentations = min(recipe.augmentations, max(1, _VIEWS // len(strips) - 1))
    thinning = min(1, _VIEWS / len(strips) / (1 + augmentations))
    random = np.random.default_rng(seed)
    parts: dict[tuple[str, ...], list[Floats]] = {branch: [] for branch in recipe.features}
    labels, ventricular = [], []

    def sample(beats: segments.Strip, symbols: NDArray[np.str_], quota: int) -> None:
        features = extract_features(beats)
        chosen = _choose(features, symbols, names, math.ceil(quota * thinning), random)
        for branch, inputs in parts.items():
            taken = features.input(branch)[chosen]
            inputs.append(segments.with_all_leads(taken) if branch[0] in WAVES else taken)
        labels.append(relabel(symbols[chosen], names))

    for record, span in progress(strips, "Reading beats"):
        beats = _cut(record, record.samples[span])
        sample(beats, record.symbols[span], recipe.original_quota)
        ventricular.append(ventricular_segments(beats, record.symbols[span]))
    donors = DonorPool(noise_segments(noise, random), list(filter(len, ventricular)))
    for record, span in progress(strips, "Augmenting beats"):
        for copy in _copies(record, span, augmentations, random):
            beats, symbols = augment(copy, record.symbols[span], recipe.chances, donors, random)
            sample(beats, symbols, recipe.quota)
            short, rr = sampling.excerpt(beats.rr, random)
            # Where other beats are the most, a short recording cannot show which are the normal.
            if recipe.excerpt_quota and np.mean(relabel(symbols[short], AAMI) == "N") > 0.4:
                part = segments.Strip(beats.segments[short], rr)
                sample(part, symbols[short], recipe.excerpt_quota)
    joined = {branch: np.concatenate(inputs) for branch, inputs in parts.items()}
    inputs = [joined[branch] for branch in recipe.features]
    fingerprints = [record.fingerprint for record in records]
    return Examples(inputs, recipe.features, np.concatenate(labels), names, natural, fingerprints)


def learn(examples: Examples, recipe: Recipe, seed: int = 0) -> BeatModel:
    classes = np.array(list(examples.natural))
    network = SignalNetwork.learn(
        recipe.branches, recipe.top, examples.inputs, examples.labels, seed
    )
    # Rare classes were sampled far more often than they occur.
    shown = (examples.labels[:, None] == classes).sum(axis=0)
    priors = ((np.array(list(examples.natural.values())) + 1) / (shown + 1)) ** recipe.prior
    return BeatModel(
        network.announcing(classes),
        examples.features,
        priors.astype(np.float32),
        default_model()._timing if recipe.timing else None,
        dict(examples.names),
        dict(examples.natural),
        frozenset(examples.fingerprints),
        segments.BEATS_A_STRIP,
    )


def _copies(
    record: LabelledRecord, span: slice, count: int, random: np.random.Generator
) -> Iterator[segments.Strip]:
    """A strip with its R peaks shifted as a detector's are, and its beats broader or narrower."""
    for number in range(count):
        if number % _COPIES_A_CUT == 0:
            shifts = random.normal(0, 0.015 * record.recording.fs, span.stop - span.start)
            r_peaks = np.sort(record.samples[span] + shifts.astype(np.int64))
            beats = _cut(record, r_peaks, stretch=random.lognormal(0, 0.1))
        yield segments.Strip(beats.segments.copy(), beats.rr.copy())


def _cut(
    record: LabelledRecord, samples: NDArray[np.int64], stretch: float = 1.0
) -> segments.Strip:
    rr = segments.rr_intervals(samples, record.recording.fs, record.breaks)
    return segments.cut(record.recording, samples, rr, stretch)


def _choose(
    features: Features,
    symbols: NDArray[np.str_],
    names: Labels,
    quota: int,
    random: np.random.Generator,
) -> NDArray[np.intp]:
    """Some beats of each symbol. Among normal ones, the early and the odd are likelier."""
    interest = sampling.earliness(features.numbers).clip(0)
    interest += (features["qrs_mismatch"] + 0.3).clip(0)
    chosen = [np.empty(0, np.intp)]
    for symbol in np.intersect1d(symbols, list(names)):
        count, by = (3 * quota, interest) if AAMI.get(symbol) == "N" else (quota, None)
        chosen.append(sampling.draw(symbols == symbol, count, by, random))
    return np.concatenate(chosen)
