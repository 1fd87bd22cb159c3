"""Telling a file's ECG channels from the rest, by their names and units."""

import re
from collections.abc import Sequence

from htmrs.io.channels import Channel, find, listed, millivolts_in

_ECG_WORD = r"(?<![a-z])e[ck]g"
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
    rf"|^(?!.*{_ECG_WORD}).*(?:thor|abd|bp)|bpm"
    r"|^(?:art|pap|cvp|icp|hr|rr|bpm|fp[12z]|[fcpot][\dz])\b"
)
_OTHER_UNIT = re.compile(r"(?i)bpm|mmhg|%|deg|^ms$")


class ChannelError(ValueError):
    """Lists the file's channels. Their names may be any text, so `cause` goes without them."""

    cause = "it has no ECG channel"


class MissingLeadError(ChannelError):
    """A recording lacks the lead that was asked for."""

    cause = "it lacks a lead that was asked for"


def choose_leads(channels: Sequence[Channel], wanted: Sequence[str] = ()) -> list[int]:
    """The indices of the `wanted` channels or else of the ECG leads, all at one rate.

    A channel is asked for by its name, or by its number from 1.
    """
    if not channels:
        raise ValueError("it has no ECG, nor any other signal")
    if wanted:
        chosen = list(dict.fromkeys(_find(name, channels) for name in wanted))
        if len({channels[i].fs for i in chosen}) > 1:
            raise ValueError(f"the leads {', '.join(wanted)} differ in rate: choose one of them")
        return chosen
    likeness = [_likeness_to_ecg(channel) for channel in channels]
    if not any(likeness):
        raise ChannelError(f"{ChannelError.cause} among {listed(channels)}; name one with --lead")
    ranks = [(like, channel.fs) for like, channel in zip(likeness, channels, strict=True)]
    return [i for i, rank in enumerate(ranks) if rank == max(ranks)]


def lead_names(channels: Sequence[Channel]) -> list[str] | None:
    """The names, or None if no channel has one."""
    names = [channel.name for channel in channels]
    return names if any(names) else None


def is_named_as_ecg(channel: Channel) -> bool:
    return _ECG.search(channel.name.strip().casefold()) is not None


def names_only_a_lead(channel: Channel) -> bool:
    """Whether the name says which ECG lead this is, and nothing besides."""
    return is_named_as_ecg(channel) and _ONLY_ECG.fullmatch(channel.name.casefold()) is not None


def _likeness_to_ecg(channel: Channel) -> int:
    if _OTHER.search(channel.name.strip().casefold()) or _OTHER_UNIT.search(channel.unit):
        return 0
    if is_named_as_ecg(channel):
        return 2
    return int(not channel.unit or millivolts_in(channel.unit) is not None)


def _find(wanted: str, channels: Sequence[Channel]) -> int:
    if (index := find(wanted, channels)) is None:
        raise MissingLeadError(f"it has no lead {wanted}; it has {listed(channels)}")
    return index
