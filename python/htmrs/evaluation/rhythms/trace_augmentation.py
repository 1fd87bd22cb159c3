"""Labelled traces as other recorders would show them, and with other patients' arrhythmias."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.rhythm.arrests import windows
from htmrs.evaluation.rhythms.simulated_fibrillation import fibrillation

# An arrhythmia is put in, and an amplifier is jolted, about once in so many seconds.
_SECONDS_A_SPLICE, _SECONDS_A_JOLT = 40, 90
# Fibrillation that stops sooner than this is a run of polymorphic beats.
_BRIEF_SECONDS = 2.2
# The shares of the runs that are put in as they are, so slowly that they are like the swings of
# chest compressions, and on top of the beats, which then go on as they do through tremor.
_USES = {"in place": 0.6, "slowed": 0.12, "on top": 0.28}
# Simulated waves come about once in so many seconds. Their root mean square is over this, as
# that of asystole is not.
_SECONDS_AN_ARREST, _FINEST_MV = 120, 0.06
# For each use of them, its share, and the ranges of its seconds and of its root mean square against
# the beats' height. Bursts have a few beats between them, and through tremor the beats go on.
_ARRESTS = {
    "lasting": (0.5, (4, 60), (0.07, 0.6)),
    "bursts": (0.3, (4, 40), (0.15, 0.6)),
    "tremor": (0.2, (4, 30), (0.07, 0.25)),
}


class Trace(NamedTuple):
    """Millivolts shaped (samples, leads), and each second's class, or "" if that is not known."""

    signal: Floats
    fs: float
    labels: NDArray[np.str_]
    spliced: bool = False
    """Whether it may hold pieces of other records."""


def swings(values: Floats, fs: float) -> Floats:
    """The height of each second's waves in its largest lead, without their baseline."""
    middles = np.arange(np.ceil(len(values) / fs)) + 0.5
    traces = windows.cut(values, fs, (middles * fs).astype(np.int64), windows.RATE)
    waves = np.nan_to_num(traces - ndimage.uniform_filter1d(traces, windows.RATE // 3))
    heights: Floats = np.ptp(waves, axis=2).max(axis=1)
    return heights


def augmented(
    trace: Trace, noises: Sequence[Floats], donors: Sequence[Trace], random: np.random.Generator
) -> Trace:
    """As another recorder might show another heart."""
    leads = random.permutation(trace.signal.shape[1])[: random.integers(1, 3)]
    gains = random.choice([-1, 1], len(leads)) * random.lognormal(0, 0.4, len(leads))
    gains *= random.lognormal(0, 0.3)
    values = np.nan_to_num(trace.signal.take(leads, axis=1)) * gains.astype(np.float32)
    trace = Trace(values, trace.fs, trace.labels.astype("U9"))
    heights = ndimage.median_filter(swings(values, trace.fs), 15)
    if spliced := bool(donors) and random.random() < 0.6:
        _splice(trace, heights, donors, random)
    if "vf" in trace.labels and not donors and random.random() < 0.25:
        _add_spikes(trace, heights, random)
    if random.random() < 0.5:
        _add_noise(trace, heights, noises, random)
    if random.random() < 0.3:
        _add_wander(trace, float(np.median(heights)), random)
    if random.random() < 0.3:
        _jolt(trace, heights, random)
    if random.random() < 0.5:
        # Monitors and hand-held devices filter more than Holter recorders do.
        order, hertz = random.integers(1, 3), random.uniform(0.5, 1.5)
        sections = signal.butter(order, hertz, "highpass", fs=trace.fs, output="sos")
        values[:] = signal.sosfilt(sections, values - values[0], axis=0)
    if random.random() < 0.25:
        # An amplifier saturates.
        limits = np.quantile(values[::7], [0.01, 0.99], axis=0) * random.uniform(0.8, 2, (2, 1))
        values.clip(*limits, out=values)
    speed = random.uniform(0.83, 1.17)
    seconds = (np.arange(np.ceil(len(values) / trace.fs / speed)) + 0.5) * speed
    labels = trace.labels[seconds.astype(int).clip(0, len(trace.labels) - 1)]
    return Trace(values, trace.fs * speed, labels, spliced)


def arrested(trace: Trace, random: np.random.Generator) -> Trace:
    """With simulated fibrillation and tremor. Only they and the seconds beside them keep labels."""
    values, fs = np.nan_to_num(trace.signal), trace.fs
    height, kinds = np.median(swings(values, fs)), np.full(len(trace.labels), "", "U9")
    for start in random.integers(len(kinds), size=len(kinds) // _SECONDS_AN_ARREST + 1):
        use = random.choice(list(_ARRESTS), p=[share for share, _, _ in _ARRESTS.values()])
        _, seconds, sizes = _ARRESTS[use]
        stop = start + round(np.exp(random.uniform(*np.log(seconds))))
        part = values[round(start * fs) : round(stop * fs)]
        if len(part) < seconds[0] * fs - 1 or (kinds[start:stop] != "").any():
            continue
        size = max(height * np.exp(random.uniform(*np.log(sizes))), _FINEST_MV)
        waves = size * fibrillation(len(part), part.shape[1], fs, random)
        on = np.ones(stop - start, bool)
        if use == "bursts":
            changes = random.integers(2, 5, len(on)).cumsum()
            on = changes.searchsorted(range(len(on)), "right") % 2 == 0
        cover = on.take((np.arange(len(part)) / fs).astype(int), mode="clip").astype(float)
        cover = ndimage.uniform_filter1d(cover, round(0.15 * fs), mode="constant")
        hidden = 0 if use == "tremor" else part - np.median(part, axis=0)
        part += (waves - hidden) * cover[:, None]
        kinds[start:stop][on[: len(kinds) - start]] = "artefact" if use == "tremor" else "vf"
    beside = ndimage.maximum_filter1d(kinds != "", 5) & (kinds == "")
    return Trace(values, fs, np.where(beside, trace.labels, kinds))


def _splice(
    trace: Trace, heights: Floats, donors: Sequence[Trace], random: np.random.Generator
) -> None:
    """Put runs of fibrillation or tachycardia, and the pause after each, among organised beats."""
    values, fs, labels, _ = trace
    middles = np.arange(len(labels)) + 0.5
    for start in random.uniform(1, len(labels), len(labels) // _SECONDS_A_SPLICE):
        donor, seconds = donors[int(random.integers(len(donors)))], random.uniform(1.1, 2.2) ** 2
        pause, first = random.uniform(0.1, 0.6), round(start * fs)
        touched = (middles > start - 0.5) & (middles < start + seconds + 0.5)
        times = np.arange(round((seconds + pause) * fs)) / fs
        if first + len(times) > len(values) or (labels[touched] != "organised").any():
            continue
        waves = donor.signal - ndimage.uniform_filter1d(donor.signal, round(donor.fs), axis=0)
        use = random.choice(list(_USES), p=list(_USES.values()))
        speed = random.uniform(0.25, 0.4) if use == "slowed" else 1
        height = random.uniform(0.5, 1.2 if use == "on top" else 2)
        waves *= heights[int(start)] * height / np.ptp(waves, axis=0).max()
        fade = (np.minimum(times, seconds - times) / 0.12).clip(0, 1)
        cover = (np.minimum(times, times[-1] - times) / 0.1).clip(0, 1)
        for host, lead in zip(values.T, random.permutation(waves.T), strict=False):
            run = np.interp((times * speed + 0.5) * donor.fs, np.arange(len(lead)), lead) * fade
            part = host[first : first + len(times)]
            hidden = 0 if use == "on top" else part - np.median(part)
            part += (random.choice([-1, 1]) * run - hidden) * cover
        labels[touched] = ""
        inside = (middles > start + 0.2) & (middles < start + seconds - 0.2)
        kind = "vt" if seconds < _BRIEF_SECONDS else donor.labels[0]
        labels[inside] = kind if use == "in place" else "artefact"


def _add_noise(
    trace: Trace, heights: Floats, noises: Sequence[Floats], random: np.random.Generator
) -> None:
    """Faint noise, with bursts that are artefact if they are large in every lead."""
    values, fs, labels, _ = trace
    (length, leads), second = values.shape, round(fs)
    donor = noises[int(random.integers(len(noises)))]
    # Played at any speed, since hands and electrodes move at many.
    places = random.integers(len(donor)) + np.arange(length) * random.uniform(0.7, 2)
    noise = donor[places.astype(int) % len(donor)][:, random.permutation(2)[:leads]]
    noise -= ndimage.uniform_filter1d(noise, 2 * second, axis=0)
    noise /= noise.std(axis=0)
    bursts = ndimage.maximum_filter1d(random.random(len(labels)) < 0.02, random.integers(2, 5))
    levels = np.where(bursts, random.uniform(0.5, 2), random.uniform(0.02, 0.15))
    gains = ndimage.uniform_filter1d(levels.repeat(second)[:length], second // 3)
    noise *= gains[:, None].astype(np.float32)
    values += noise * np.interp(np.arange(length) / fs, np.arange(len(heights)), heights)[:, None]
    padded = np.pad(noise, [(0, len(labels) * second - length), (0, 0)])
    loudness = np.ptp(padded.reshape(-1, second, leads), axis=1).min(axis=1) / 3
    hidden = (labels == "artefact") | ((loudness > 0.6) & (labels == "organised"))
    labels[:] = np.select([hidden, loudness < 0.2], ["artefact", labels], "")


def _add_wander(trace: Trace, height: float, random: np.random.Generator) -> None:
    """Slow swings of the baseline, as from gasps or from being moved. They change no class."""
    values, fs = trace.signal, trace.fs
    steps = round(fs * random.uniform(0.6, 2))
    knots = random.normal(0, height * random.uniform(0.2, 1), len(values) // steps + 1)
    wander = ndimage.uniform_filter1d(ndimage.uniform_filter1d(knots.repeat(steps), steps), steps)
    values += wander[: len(values), None].astype(np.float32)


def _add_spikes(trace: Trace, heights: Floats, random: np.random.Generator) -> None:
    """A pacemaker that goes on firing, as many do in fibrillation. It changes no class."""
    values, fs = trace.signal, trace.fs
    times = np.arange(round(0.3 * fs)) / fs
    starts = np.arange(0, len(values) - len(times), round(fs * random.uniform(0.65, 1.1)))
    for lead in values.T:
        tail = random.uniform(-0.5, 0.2) * np.exp(-times / random.uniform(0.015, 0.08))
        spike = np.where(times < random.uniform(0.004, 0.012), 1, tail) * random.uniform(-4, 4)
        sizes = heights[(starts / fs).astype(int), None]
        lead[starts[:, None] + np.arange(len(times))] += sizes * spike


def _jolt(trace: Trace, heights: Floats, random: np.random.Generator) -> None:
    """Steps that saturate the amplifier and die away, as after a shock."""
    values, fs, labels, _ = trace
    for second in random.integers(len(labels), size=len(labels) // _SECONDS_A_JOLT):
        part = values[round(second * fs) :][: round(8 * fs)]
        held, fall = random.uniform(0, 2), random.uniform(0.15, 1)
        hidden = np.exp((held - np.arange(len(part)) / fs).clip(max=0) / fall)[:, None]
        rail = heights[second] * random.uniform(2, 5) * random.choice([-1, 1])
        part += (hidden * (rail - part)).astype(np.float32)
        labels[second + 1 : second + int(held + 2 * fall) + 1] = ""
        labels[second : second + int(held) + 1] = "artefact"
