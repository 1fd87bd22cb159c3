"""Choosing a source's ECG leads, by their names and by their signals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from htmrs.ecg.detection import Chunk
from htmrs.ecg.io import leads
from htmrs.ecg.io.coincidence import Times, are_apart, clear_beats
from htmrs.ecg.io.millivolts import as_recording
from htmrs.ecg.io.waveform import PROBE_S, Look, look_of
from htmrs.ecg.recording import Recording, check_rate
from htmrs.io.channels import Samples, Source, listed

# How many stretches are judged at most, and before a file is refused.
_PROBES, _PROBES_TO_REFUSE = 8, 64


def recording_of(
    source: Source, wanted: Sequence[str] = (), *, free_text: bool = False
) -> Recording:
    """The `wanted` channels of `source`, by name or by number from 1, or else its ECG leads.

    With `free_text`, a channel's name may be anything, such as the patient's. It is then kept only
    if it names a signal and nothing more.

    Raises:
        ChannelError: No channel is an ECG, or none has a name that was asked for.
    """
    channels = source.channels
    if not channels:
        raise ValueError("it has no ECG, nor any other signal")
    labels = leads.labels(channels, free_text=free_text)
    if wanted:
        chosen = leads.asked_for(channels, wanted)
        samples, looks = source.read(chosen), dict[int, Look]()
    else:
        chosen, samples, looks = _ecg_leads(source)
        if source.may_be_unrelated and len(chosen) > 1:
            _check_one_heart(samples, chosen)

    def reason(index: int) -> str:
        if wanted:
            return "was not asked for"
        return looks[index].value if index in looks else leads.reason(channels[index], samples.fs)

    names = [channels[i].name for i in chosen]
    is_safe = not free_text or all(map(leads.names_only_a_lead, names))
    recording = as_recording(samples, names if any(names) and is_safe else None)
    recording.first_time = samples.first_time
    recording.channels_used = tuple(labels[i] for i in chosen)
    recording.channels_left_out = {
        label: reason(index) for index, label in enumerate(labels) if index not in chosen
    }
    if looks and _is_in_doubt(chosen, looks, leads.is_named_as_ecg(channels[chosen[0]])):
        doubts = "; ".join(f"{labels[i]} {looks[i].value}" for i in chosen)
        recording.notes += (f"This was read as an ECG, but may be another signal: {doubts}.",)
    return recording


def noise_of(source: Source) -> Recording:
    """The channels whose names allow them to be ECG leads, whatever their signals look like."""
    if not (groups := leads.candidates(source.channels)):
        raise leads.ChannelError(f"{leads.ChannelError.cause} among {listed(source.channels)}")
    return as_recording(source.read(groups[0]), None)


def _ecg_leads(source: Source) -> tuple[list[int], Samples, dict[int, Look]]:
    """The leads' indices and samples, and the look of each channel that was judged."""
    channels, looks, doubtful = source.channels, dict[int, Look](), None
    for group in leads.candidates(channels):
        samples, is_named = source.read(group), leads.is_named_as_ecg(channels[group[0]])
        looks |= zip(group, _looks(samples, is_named), strict=True)
        clear = [i for i in group if looks[i] is Look.QRS]
        possible = [i for i in group if looks[i].may_be_ecg]
        if is_named and possible:
            # A dead lead does no harm, and may come alive between the probes.
            chosen = [i for i in group if looks[i].may_be_ecg or looks[i] is Look.FLAT]
        elif clear:
            chosen = clear
        else:
            # An arrest can look like almost anything, so a lead's name outweighs all but a sine.
            kept = [i for i in group if looks[i] is not Look.SINE] if is_named else possible
            if kept and not doubtful:
                doubtful = kept, _only(samples, group, kept)
            continue
        return chosen, _only(samples, group, chosen), looks
    if doubtful:
        return *doubtful, looks
    names = leads.labels(channels, free_text=False)
    judged = "".join(f"{names[i]} {look.value}; " for i, look in looks.items())
    raise leads.ChannelError(
        f"{leads.ChannelError.cause} among {listed(channels)}; {judged}name one with --lead"
    )


def _check_one_heart(samples: Samples, chosen: list[int]) -> None:
    fs = check_rate(samples.fs)
    probes = list(samples.probes(round(PROBE_S * fs), _PROBES))

    def beats(column: int) -> list[Times]:
        return [clear_beats(Chunk.of(probe.take([column], axis=1), fs)) for probe in probes]

    first = beats(0)
    for column, index in enumerate(chosen[1:], 1):
        if are_apart(list(zip(first, beats(column), strict=True))):
            raise ValueError(
                f"its rows hold separate recordings, for channels {chosen[0] + 1} and {index + 1} "
                "beat at different times: name one with --lead"
            )


def _looks(samples: Samples, is_named: bool) -> list[Look]:
    """Each channel's look: the most like an ECG of any probe, or else the commonest."""
    fs = check_rate(samples.fs)
    seen: list[list[Look]] = [[] for _ in samples.channels]

    def is_settled(looks: list[Look]) -> bool:
        # Channels without a lead's name compete, so each is judged at every probe.
        if is_named:
            return any(look.may_be_ecg for look in looks)
        return len(seen) == 1 and Look.QRS in looks

    for count in (_PROBES, _PROBES_TO_REFUSE):
        for probe in samples.probes(round(PROBE_S * fs), count):
            for column, looks in enumerate(seen):
                if not is_settled(looks):
                    looks.append(look_of(probe[:, column], fs, seek_qrs=not is_named))
            if all(map(is_settled, seen)):
                break
        if any(look.may_be_ecg for looks in seen for look in looks):
            break
    # Artefacts pass for complexes now and then, but far less often than a lead shows them.
    enough = max(looks.count(Look.QRS) for looks in seen) / 2

    def verdict(looks: list[Look]) -> Look:
        if looks.count(Look.QRS) > enough:
            return Look.QRS
        if 2 * looks.count(Look.BROAD) > len(looks):
            return Look.BROAD
        is_possible = any(look.may_be_ecg for look in looks)
        return Look.UNCLEAR if is_possible else max(looks, key=looks.count)

    return list(map(verdict, seen))


def _is_in_doubt(chosen: list[int], looks: dict[int, Look], is_named: bool) -> bool:
    clear = (Look.QRS, Look.BROAD)
    return not any(looks[i].may_be_ecg if is_named else looks[i] in clear for i in chosen)


def _only(samples: Samples, group: list[int], chosen: list[int]) -> Samples:
    if chosen == group:
        return samples
    columns = np.searchsorted(group, chosen)
    return replace(
        samples,
        channels=[samples.channels[column] for column in columns],
        fetch=lambda start, stop: samples.fetch(start, stop).take(columns, axis=1),
    )
