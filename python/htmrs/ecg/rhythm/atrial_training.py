"""Training the atrial model. Its settings were chosen on training records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import BEFORE, QRS, Strip
from htmrs.ecg.filters import running_max
from htmrs.ecg.rhythm.atrial import (
    FEWEST_INTERVALS,
    AtrialModel,
    TimingModel,
    conducted_intervals,
    signal_features,
)
from htmrs.ecg.rhythm.p_waves import p_waves
from htmrs.ecg.rhythm.rr_memories import (
    ECTOPY,
    FIBRILLATION,
    SINUS,
    Memory,
    RRMemories,
    block_centres,
)
from htmrs.networks.branch import Branch
from htmrs.networks.sequence_memory import SequenceMemory
from htmrs.networks.signal.network import SignalNetwork
from htmrs.networks.top import Top

UNKNOWN = -1
_GRADED = Branch("level", groups=4)
_TIMING_TOP, _SIGNAL_TOP = Top(192, 1.5, 0.3), Top(160, 1.5, 1.0)
# A day-long record gives this many stretches at random, and up to this many more that are rich in
# ectopy or in changes of rhythm, which is where the errors are.
_BEATS_A_STRETCH, _RANDOM_STRETCHES, _HARD_STRETCHES = 300, 24, 24
_SPLICES = 20
# The points of a segment that lie before the QRS complex.
_BEFORE_QRS = slice(BEFORE - 6)


class Timed(NamedTuple):
    """Consecutive beats without their signal."""

    rr: Floats
    labels: NDArray[np.str_]
    af: NDArray[np.int8]
    """1 in fibrillation, 0 outside it, or `UNKNOWN`."""


class Traced(NamedTuple):
    """Consecutive beats with their signal."""

    segments: Floats
    rr: Floats
    ventricular: NDArray[np.bool_]
    af: NDArray[np.int8]


Beats = TypeVar("Beats", Timed, Traced)


def learn_timing(
    records: Sequence[Timed], memory: type[Memory] = SequenceMemory, seed: int = 0
) -> TimingModel:
    """It sees half of the stretches without their V labels, as a chest strap gives them."""
    random = np.random.default_rng(seed)
    pieces = [piece for record in records for piece in _varied_stretches(record, random)]
    calm = [piece for piece in pieces if not piece.af.any() and (piece.labels == "N").all()]
    count = len(pieces)
    pieces += [_with_ectopy(piece, random) for piece in _drawn(calm, count // 6, random)]
    pieces += [x._replace(rr=_breathing(x.rr, random)) for x in _drawn(calm, count // 16, random)]
    pieces += [x._replace(rr=_misplaced(x.rr, random)) for x in _drawn(pieces, count // 6, random)]
    stretches = []
    for number, piece in enumerate(_drawn(pieces, len(pieces), random)):
        beats, log_rr = conducted_intervals(piece.rr, (piece.labels == "V") & (number % 2 == 0))
        if len(beats) > 2 * FEWEST_INTERVALS:
            ectopic = running_max(np.isin(piece.labels[beats], ["S", "V"]), 11)
            cases = [piece.af[beats] == UNKNOWN, piece.af[beats] == 1, ectopic]
            stretches.append((log_rr, np.select(cases, [UNKNOWN, FIBRILLATION, ECTOPY], SINUS)))
    memories = RRMemories.learn(stretches, memory)

    features, truth = [], []
    for number, (log_rr, rhythms) in enumerate(stretches):
        # Every third is cut as short as a strip of ten seconds to a minute.
        short = number % 3 == 0
        count = min(len(log_rr), int(np.exp(random.uniform(2.2, 4.2))) if short else len(log_rr))
        at = block_centres(count, max(count // (4 if short else 12), 1))
        features.append(memories.verdicts(log_rr[:count]).features(at))
        truth.append(np.where(rhythms[at] == UNKNOWN, UNKNOWN, rhythms[at] == FIBRILLATION))
    return TimingModel(memories, _network(features, truth, _TIMING_TOP, seed))


def learn_signal(timing: TimingModel, strips: Sequence[Traced], seed: int = 0) -> AtrialModel:
    """Few signals show an episode begin, or much ectopy, so both are also made from short ones."""
    random = np.random.default_rng(seed)
    short = [strip for strip in strips if 25 < len(strip.rr) < 200 and not strip.ventricular.any()]
    sinus, af = ([_scaled(x) for x in short if (x.af == value).all()] for value in (0, 1))
    made = []
    for number, calm in enumerate(_drawn(sinus, 6 * len(af), random)):
        make = _with_paroxysm if number % 2 else _with_atrial_beats
        made.append(make(calm, af[number % len(af)], random))
    made += [x._replace(rr=_breathing(x.rr, random)) for x in _drawn(sinus, len(af), random)]
    features, truth = [], []
    for segments, rr, ventricular, af_by_beat in (*strips, *made):
        waves = p_waves(Strip(segments, rr), ventricular)
        # A long recording is still only one patient.
        some = slice(None, None, 1 + len(rr) // 600)
        features.append(signal_features(timing.opinion(rr, ventricular)[0], rr, waves)[some])
        truth.append(af_by_beat[block_centres(len(rr))][some])
    return AtrialModel(timing, _network(features, truth, _SIGNAL_TOP, seed))


def _network(
    features: Sequence[Floats], truth: Sequence[NDArray[Any]], top: Top, seed: int
) -> SignalNetwork:
    af = np.concatenate(truth)
    inputs = np.concatenate(features)[af != UNKNOWN, :, None]
    return SignalNetwork.learn([_GRADED], top, [inputs], af[af != UNKNOWN] == 1, seed)


def _drawn(pieces: Sequence[Beats], count: int, random: np.random.Generator) -> list[Beats]:
    return [pieces[index] for index in random.permutation(len(pieces))[:count]]


def _taken(beats: Beats, which: slice | NDArray[np.intp]) -> Beats:
    return type(beats)(*(column[which] for column in cast(Iterable[Any], beats)))


def _varied_stretches(record: Timed, random: np.random.Generator) -> Iterator[Timed]:
    """Some of a record's stretches, and paroxysms spliced from those with and without AF."""
    starts = range(0, len(record.rr), _BEATS_A_STRETCH)
    pieces = [_taken(record, slice(start, start + _BEATS_A_STRETCH)) for start in starts]
    interest = np.array(
        [np.mean(np.isin(x.labels, ["S", "V"]) & (x.af == 0)) + 0.05 * np.ptp(x.af) for x in pieces]
    )
    turns = np.argsort(random.exponential(size=len(pieces)) / (interest + 1e-9))
    chosen = _drawn(pieces, _RANDOM_STRETCHES, random)
    yield from chosen
    yield from (pieces[index] for index in turns[: min(_HARD_STRETCHES, sum(interest > 0.03))])
    whole = [
        piece for piece in _drawn(pieces, len(pieces), random) if len(piece.rr) == _BEATS_A_STRETCH
    ]
    sinus, af = ([piece for piece in whole if (piece.af == value).all()] for value in (0, 1))
    for calm, fibrillating in zip(sinus[:_SPLICES], af, strict=False):
        lengths = 10 + random.geometric(1 / random.uniform(10, 80, 2), (30, 2))
        during = _alternating(lengths, _BEATS_A_STRETCH)
        pairs: Iterable[tuple[Any, Any]] = zip(fibrillating, calm, strict=True)
        yield Timed(*(np.where(during, *pair) for pair in pairs))


def _alternating(lengths: NDArray[np.int64], count: int) -> NDArray[np.bool_]:
    during: NDArray[np.bool_] = lengths.cumsum().searchsorted(np.arange(count), "right") % 2 == 1
    return during


def _ectopic_rr(sinus_rr: Floats, random: np.random.Generator) -> tuple[Floats, NDArray[np.bool_]]:
    """Sinus intervals with so many early beats that they resemble fibrillation, and those beats."""
    count, rr = len(sinus_rr), sinus_rr * np.float32(random.lognormal(0, 0.15))
    starting, staying = random.uniform(0.08, 0.7), random.uniform(0, 0.65) * (random.random() < 0.6)
    early = _alternating(random.geometric([starting, 1 - staying], (count, 2)), count)
    coupling = random.uniform(0.45, 0.85) * random.lognormal(0, random.uniform(0.02, 0.12), count)
    shortened = np.maximum(rr * coupling.clip(max=0.95), 0.3)
    compensation = np.roll(rr - shortened, 1) * random.random() * random.lognormal(0, 0.15, count)
    return np.where(early, shortened, rr + compensation * np.roll(early, 1)).astype("f"), early


def _misplaced(rr: Floats, random: np.random.Generator) -> Floats:
    """As a detector gives them that now and then takes another wave of the QRS complex."""
    often, seconds = random.uniform(0.05, 0.5), random.uniform(0.02, 0.11)
    shifts = (random.random(len(rr)) < often) * seconds
    moved: Floats = (rr + np.diff(shifts, prepend=0)).astype(np.float32)
    return moved


def _breathing(sinus_rr: Floats, random: np.random.Generator) -> Floats:
    """The deep sinus arrhythmia of the young, whom the databases lack."""
    count = len(sinus_rr)
    breaths = (
        random.lognormal(0, random.uniform(0, 0.25), count) / random.uniform(3.5, 10)
    ).cumsum()
    depth = random.uniform(0.04, 0.22) * random.lognormal(0, 0.25, count + 1)[breaths.astype(int)]
    swing = depth * np.sin(2 * np.pi * breaths) + random.normal(0, random.uniform(0, 0.03), count)
    rr: Floats = sinus_rr / np.nanmedian(sinus_rr) * random.uniform(0.65, 1.2) * np.exp(swing)
    return rr.astype(np.float32)


def _with_ectopy(piece: Timed, random: np.random.Generator) -> Timed:
    if random.random() < 0.12:
        blocked = random.random(len(piece.rr)) < random.uniform(0.05, 0.5)
        pauses = piece.rr * random.uniform(1.4, 2) * random.lognormal(0, 0.04, len(blocked))
        rr, odd = np.where(blocked, pauses, piece.rr).astype("f"), blocked
    else:
        rr, odd = _ectopic_rr(piece.rr, random)
    return Timed(rr, np.where(odd, "S", "N"), piece.af)


def _scaled(strip: Traced) -> Traced:
    """The first lead, on the scale of its QRS complexes, without the beat that has no interval."""
    lead = np.nan_to_num(strip.segments[:, :1])
    scaled = strip._replace(segments=lead / (np.median(lead[..., QRS].std(axis=2)) + 1e-4))
    return _taken(scaled, slice(1, None))


def _with_atria_of(calm: Traced, af: Traced, beats: NDArray[np.intp]) -> Floats:
    """The segments of `calm`, with the trace of `af` before these `beats`."""
    segments, donors = calm.segments.copy(), af.segments[np.arange(len(beats)) % len(af.rr)]
    segments[beats, :, _BEFORE_QRS] = donors[..., _BEFORE_QRS]
    return segments


def _with_atrial_beats(calm: Traced, af: Traced, random: np.random.Generator) -> Traced:
    rr, early = _ectopic_rr(calm.rr, random)
    return calm._replace(segments=_with_atria_of(calm, af, np.flatnonzero(early)), rr=rr)


def _with_paroxysm(calm: Traced, af: Traced, random: np.random.Generator) -> Traced:
    """A short episode in sinus rhythm, or a short return to sinus rhythm in a long one."""
    count, brief = 2 * len(calm.rr), random.integers(12, 25)
    calm = _taken(calm, np.arange(count) % len(calm.rr))
    middle = np.abs(np.arange(count) - count / 2) < brief / 2
    beats = np.flatnonzero(middle ^ (random.random() < 0.3))
    calm.rr[beats], calm.af[beats] = np.resize(af.rr, len(beats)), 1
    return calm._replace(segments=_with_atria_of(calm, af, beats))
