"""Atrial fibrillation and flutter, from RR intervals alone or with the P waves.

signal network   <- the coherence of the P waves
     ^
timing network
     ^
sequence memories  <- RR intervals as symbols
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils import storage
from htmrs._utils.files import StrPath
from htmrs.ecg.features.neighbours import Floats, shifted
from htmrs.ecg.features.segments import Strip
from htmrs.ecg.filters import (
    logistic,
    running_max,
    running_mean,
    running_median,
    running_min,
    running_sum,
)
from htmrs.ecg.rhythm.definitions import SHORTEST_RUN, within
from htmrs.ecg.rhythm.p_waves import PWaves
from htmrs.ecg.rhythm.rr_memories import ALPHABETS, BLOCK, RHYTHMS, RRMemories, block_centres
from htmrs.ecg.stretches import runs_of
from htmrs.networks.sequence_memory import SequenceMemory
from htmrs.networks.signal.network import SignalNetwork

DEFAULT_MODEL = Path(__file__).with_name("atrial.htmrs")
SHORTEST_SECONDS = 10
"""Anything shorter is a run of atrial beats."""
FEWEST_INTERVALS = 4

# In natural logarithms of odds, chosen on training records: the most that one beat can say, what a
# change of rhythm costs, and what is assumed where there are too few intervals to judge.
_MOST_EVIDENCE, _SWITCH_COST, _UNJUDGED = 5, 14, -2
_SHORTEST_BREAK_SECONDS = 8
TIMING_SWITCH_COST = 25
"""Timing alone is weaker evidence than timing with P waves."""
# The rest were chosen on training records too. This mean evidence makes fibrillation plain.
_PLAIN, _PLAIN_BEATS = 2.5, 21
# The patient's prior looks at about two hours. It grows with the share of plain beats.
_PRIOR_BEATS, _LEAST_PRIOR, _MOST_PRIOR = 8001, -1.5, 3
# A short strip says little of its patient, so this many beats are added, and so many are plain.
_ASSUMED_BEATS, _ASSUMED_PLAIN = 100, 40
# Log-odds for each bit by which an interval stands out from this many around it.
_SHARPNESS, _BLURRED_BEATS = 2, 41
# In a strip of this many beats, the odds go this share of the way down to those of timing alone.
_LONG_STRIP, _TIMING_VETO = 240, 0.25
# The evidence under which a beat shows the patient's own P wave, and how much that wave counts
# where it is there, and where it is lost.
_SINUS, _OWN_P_WAVE, _LOST_P_WAVE = -1, 7, 5
# The least log-odds in a run of early beats, if a plain episode is among this many beats around.
_EARLY, _NEAR_BEATS = 2, 301


@dataclass(frozen=True)
class TimingModel:
    memories: RRMemories
    network: SignalNetwork

    def evidence(self, rr: Floats, ventricular: NDArray[np.bool_]) -> Floats:
        """Each beat's log-odds of fibrillation, from the `rr` seconds before each."""
        smooth, sharp = self.opinion(rr, ventricular)
        return smooth + sharp

    def opinion(self, rr: Floats, ventricular: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The network's log-odds for each beat, and what the beat's own interval adds to them.

        The network looks at many beats, so it blurs an episode's ends. What is added sums to
        nothing over a long stretch, and only moves the ends to their beats.
        """
        beats, log_rr = conducted_intervals(rr, ventricular)
        sharp = np.zeros(len(rr), np.float32)
        if len(beats) < FEWEST_INTERVALS:
            return sharp + _UNJUDGED, sharp
        verdicts, at = self.memories.verdicts(log_rr), block_centres(len(beats))
        bits = verdicts.against_sinus
        sharp[beats] = _SHARPNESS * (bits - running_mean(bits, _BLURRED_BEATS))
        return _by_beat(self.network, verdicts.features(at), beats[at], len(rr)), sharp


@dataclass(frozen=True)
class AtrialModel:
    timing: TimingModel
    network: SignalNetwork

    def evidence(self, strip: Strip, ventricular: NDArray[np.bool_], waves: PWaves) -> Floats:
        """Each beat's log-odds of fibrillation, from its timing and its P waves."""
        count = len(strip.rr)
        if len(conducted_intervals(strip.rr, ventricular)[0]) < FEWEST_INTERVALS:
            return np.full(count, _UNJUDGED, np.float32)
        timing, sharp = self.timing.opinion(strip.rr, ventricular)
        features = signal_features(timing, strip.rr, waves)
        odds = _by_beat(self.network, features, block_centres(count), count)
        own_p_wave = waves.template_correlation(sinus=odds < _SINUS)
        # The network learned mostly from short strips, whose timing says less than a long one's.
        odds -= _TIMING_VETO * min(count / _LONG_STRIP, 1) * (odds - timing).clip(0)
        # With P waves the ends are less blurred to begin with.
        odds += sharp / 2 - np.maximum(_OWN_P_WAVE * own_p_wave, _LOST_P_WAVE * own_p_wave)
        return odds

    def save(self, path: StrPath) -> None:
        memories = [cast(SequenceMemory, m) for row in self.timing.memories.memories for m in row]
        parts = {f"memory{number}": memory._state() for number, memory in enumerate(memories)}
        parts |= {"timing": self.timing.network.state(), "signal": self.network.state()}
        storage.save(path, "AtrialModel", storage.State.joined(parts))

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        count = len(RHYTHMS)
        flat = [
            SequenceMemory._from_state(state.part(f"memory{n}")) for n in range(ALPHABETS * count)
        ]
        memories = RRMemories([flat[start : start + count] for start in range(0, len(flat), count)])
        timing, signal = (SignalNetwork.from_state(state.part(n)) for n in ("timing", "signal"))
        return cls(TimingModel(memories, timing), signal)


@cache
def default_model() -> AtrialModel:
    model: AtrialModel = storage.load_kind(DEFAULT_MODEL, "AtrialModel")
    return model


def is_plain(evidence: Floats) -> NDArray[np.bool_]:
    """The beats around which the evidence leaves little doubt of fibrillation."""
    return running_mean(evidence, _PLAIN_BEATS) > _PLAIN


def fibrillation(
    evidence: Floats,
    times: NDArray[np.float64],
    early: NDArray[np.bool_] | None = None,
    switch_cost: float = _SWITCH_COST,
) -> Floats:
    """Each beat's probability of lying in an episode. It is over a half just for those that do.

    The `early` beats are those that the beat model takes for S.
    """
    plain = is_plain(evidence)
    odds = evidence + _patients_prior(plain)
    found = _episodes(odds, times, switch_cost)
    if early is None or not (found > 0.5).any():
        return found
    # An episode often begins, ends or goes on with fast and even beats, which look like a run of S.
    in_run = running_max(running_min(early, SHORTEST_RUN), SHORTEST_RUN)
    near = running_max(plain & (found > 0.5), _NEAR_BEATS)
    if not (raised := in_run & near & (odds < _EARLY)).any():
        return found
    odds[raised] = _EARLY
    return _episodes(odds, times, switch_cost)


def _episodes(odds: Floats, times: NDArray[np.float64], switch_cost: float) -> Floats:
    margins = _core.viterbi_margins(odds, switch_cost)
    edges = np.concatenate([times[:1], (times[:-1] + times[1:]) / 2, times[-1:]])
    first, stop = runs_of(margins > 0).T
    brief = (edges[stop] - edges[first] < SHORTEST_SECONDS) & (stop - first < len(times))
    margins[within(first[brief], stop[brief], len(times))] = 0
    # Fibrillation is often regular for a few beats, and seldom stops for so short a time.
    last, resumed = stop[~brief][:-1], first[~brief][1:]
    brief = edges[resumed] - edges[last] < _SHORTEST_BREAK_SECONDS
    margins[within(last[brief], resumed[brief], len(times))] = 1
    # Neighbours share their evidence, so a margin overstates the odds. This undoes that.
    probabilities: Floats = logistic(margins * _MOST_EVIDENCE / (2 * switch_cost + _MOST_EVIDENCE))
    return probabilities


def conducted_intervals(
    rr: Floats, ventricular: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], Floats]:
    """The beats whose intervals tell of the atria, and the logarithms of those intervals.

    A ventricular beat upsets the intervals on both its sides, whatever the atria do.
    """
    usable = np.isfinite(rr) & ~ventricular
    usable[1:] &= ~ventricular[:-1]
    return np.flatnonzero(usable), np.log(rr[usable].clip(0.2, 3))


def signal_features(timing: Floats, rr: Floats, waves: PWaves) -> Floats:
    """What the signal network sees of each block of beats, with the `timing` network's log-odds."""
    at, log_rr = block_centres(len(rr)), np.log(np.nan_to_num(rr, nan=0.8).clip(0.2, 3))
    columns: list[NDArray[np.floating]] = [
        timing[at] / 4,
        5 * running_mean(np.isnan(rr), 10 * BLOCK)[at],
        (running_median(log_rr, 15)[at] + 0.35) / 0.5,
        (np.log(running_median(np.abs(log_rr - shifted(log_rr, -1)), 15)[at] + 0.01) + 2.6) / 1.2,
        np.full(len(at), np.log(min(len(rr), 40) / 20)),
    ]
    return np.hstack([np.tanh(np.column_stack(columns), dtype=np.float32), waves.features])


def _patients_prior(plain: NDArray[np.bool_]) -> Floats:
    """Log-odds for each beat. Doubtful stretches are mostly fibrillation in a patient who has plain
    ones too, and mostly ectopic beats or noise in one who has none."""
    beats = running_sum(np.ones(len(plain), np.float32), _PRIOR_BEATS) + _ASSUMED_BEATS
    share = (running_sum(plain, _PRIOR_BEATS) + _ASSUMED_PLAIN) / beats
    return np.asarray(_LEAST_PRIOR + (_MOST_PRIOR - _LEAST_PRIOR) * np.sqrt(share), np.float32)


def _by_beat(network: SignalNetwork, features: Floats, at: NDArray[np.intp], count: int) -> Floats:
    odds = np.log(network.probabilities([features[..., None]], np.array([False, True])) + 1e-6)
    evidence = (odds[:, 1] - odds[:, 0]).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)
    return np.asarray(np.interp(np.arange(count), at, evidence), np.float32)
