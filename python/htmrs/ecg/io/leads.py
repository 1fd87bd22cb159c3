"""What the names and units of a file's channels say: which are ECG leads, and which cannot be."""

import re
from collections import Counter
from collections.abc import Sequence

from htmrs.io.channels import Channel, find, listed, millivolts_in

# In English and German, Russian, Japanese and Chinese, and Korean.
_ECG_WORD = r"(?<![a-z])e[ck]g|экг|心[電电][図图圖]?|심전도"
LEAD_WORD = r"lead|ableitung|d[ée]rivation|derivaci[óo]n|derivazione|リード|誘導|导联|отведение"
_LEAD = (
    r"(?:mod\.? ?)?"
    r"(?:(?:ml|d)?(?:i{1,3})|av[rlf]|v[xyz]?|(?:m?v|mcl|ml|c[cms])\d?r?|d[123]|[ae]-[si])"
    r"(?:[-+]v?\d?)?"
)
_ECG = re.compile(rf"{_ECG_WORD}|\blead(?![a-z])|ableitung|^{_LEAD}$")
_ONLY_ECG = re.compile(rf"(?:(?:e[ck]g|lead|ableitung|ch|channel)[ _-]*)*(?:{_LEAD}|\d\d?)?")
_OTHER = re.compile(
    r"e[emo]g|resp|pleth|ppg|s[pa]o2|co2|press|flow|snor|chin|temp|acc|gyr|eda|gsr"
    r"|annot|status|mark|event|trig|pulse|rate|quality|batt|label|count|lead.?off"
    # An ECG may be named after its place on the body, or as band-passed.
    rf"|^(?!.*(?:{_ECG_WORD})).*(?:thor|abd|bp|bvp|breath)|bpm"
    # The last are the places of the EEG's 10-10 system.
    r"|^(?:art|pap|cvp|icp|hr|rr|bpm|fp[12z]|(?:[fcpot]|af|f[ct]|[ct]p|po)(?:[\dz]|10)|[in]z)\b"
)
# Whole words only, for a heading's prose, in which "event" or "rate" names no signal.
_OTHER_SIGNAL = re.compile(
    r"(?<![a-z])(?:e[emo]g|resp(?:ira\w*)?|pleth\w*|ppg|s[pa]o2|co2|pressure|[ai]?bp|flow"
    r"|temp(?:erature)?|acc(?:el\w*)?|gyr\w*|imu|eda|gsr|audio)(?![a-z])"
)
_OTHER_UNIT = re.compile(r"(?i)bpm|mmhg|%|deg|^ms$")
# D1 to D3 are the limb leads in French, but an EEG cap goes on to number many more.
_NUMBERED = re.compile(r"(?i)d\d+")
_SIGNAL_WORD = re.compile(
    r"(?:(?:e[cekmox]g(?:bit)?|ppg|pleth|pulse|resp|abp|bp|spo2|eda|gsr|temp|acc[xyz]?|hr|rr|raw"
    r"|value|signal|ch|channel|[a-h](?=\d))[ _-]?){1,3}(?:\d{1,3}[a-z]?)?"
)
_REMARK = re.compile(r"\s*[(\[].*")


class ChannelError(ValueError):
    """Lists the file's channels. Their names may be any text, so `cause` goes without them."""

    cause = "it has no ECG channel"


class MissingLeadError(ChannelError):
    """A recording lacks the lead that was asked for."""

    cause = "it lacks a lead that was asked for"


def asked_for(channels: Sequence[Channel], wanted: Sequence[str]) -> list[int]:
    """The indices of channels at one rate, each asked for by its name or its number from 1."""
    chosen = list(dict.fromkeys(_find(name, channels) for name in wanted))
    if len({channels[i].fs for i in chosen}) > 1:
        raise ValueError(f"the leads {', '.join(wanted)} differ in rate: choose one of them")
    return chosen


def candidates(channels: Sequence[Channel]) -> list[list[int]]:
    """The indices of the channels that may be ECG leads, in groups of one rate.

    Those that are named as leads come first, and then the faster.
    """
    is_cap = sum(_NUMBERED.fullmatch(channel.name.strip()) is not None for channel in channels) > 3
    ranks = {
        index: (is_named_as_ecg(channel), channel.fs)
        for index, channel in enumerate(channels)
        if not _is_another_signal(channel)
        and not (is_cap and re.fullmatch(r"(?i)[a-h]\d+", channel.name.strip()))
    }
    return [[i for i in ranks if ranks[i] == rank] for rank in sorted({*ranks.values()})[::-1]]


def reason(channel: Channel, fs: float | None) -> str:
    """Why a channel was left out unseen, beside leads at `fs`."""
    if _is_another_signal(channel):
        return "is named as another signal"
    return "has another rate" if channel.fs and channel.fs != fs else "is not named as an ECG lead"


def labels(channels: Sequence[Channel], *, free_text: bool) -> list[str]:
    """What to call each channel before the user: its name where that will do, or its number."""
    names = [channel.name.strip() for channel in channels]
    if free_text:
        plain = (_REMARK.sub("", name) for name in names)
        names = [
            name if names_only_a_lead(name) or _SIGNAL_WORD.fullmatch(name.casefold()) else ""
            for name in plain
        ]
    uses = Counter(names)
    return [name if name and uses[name] == 1 else f"channel {i}" for i, name in enumerate(names, 1)]


def is_named_as_ecg(channel: Channel) -> bool:
    return _ECG.search(channel.name.strip().casefold()) is not None


def rank_of(words: str) -> int:
    """1 if the words name the ECG, -1 if they name another signal, and 0 if both or neither."""
    words = words.strip().casefold()
    return bool(re.search(_ECG_WORD, words)) - bool(_OTHER_SIGNAL.search(words))


def names_only_a_lead(name: str) -> bool:
    """Whether the name says which ECG lead this is, and nothing besides."""
    return is_named_as_ecg(Channel(name, "")) and _ONLY_ECG.fullmatch(name.casefold()) is not None


def _is_another_signal(channel: Channel) -> bool:
    if _OTHER.search(channel.name.strip().casefold()) or _OTHER_UNIT.search(channel.unit):
        return True
    return not is_named_as_ecg(channel) and bool(channel.unit) and not millivolts_in(channel.unit)


def _find(wanted: str, channels: Sequence[Channel]) -> int:
    if (index := find(wanted, channels)) is None:
        raise MissingLeadError(f"it has no lead {wanted}; it has {listed(channels)}")
    return index
