"""ECGs in delimited text."""

import re
from functools import partial
from pathlib import Path

from htmrs.ecg.io.leads import LEAD_WORD, is_named_as_ecg, rank_of
from htmrs.ecg.recording import MAX_RATE, MIN_RATE
from htmrs.io.channels import Channel, Source
from htmrs.io.signal_table import SignalTable

_STATED_LEAD = re.compile(
    rf"(?im)^[^\w\n]*(?:{LEAD_WORD})\W{{1,20}}(?:(?:{LEAD_WORD}) ?)?(\w+)[^\w\n]*$"
)


def open_source(path: Path, fs: float | None, ignore_times: bool) -> Source:
    file = SignalTable(path, is_named_as_ecg, (MIN_RATE, MAX_RATE), rank_of)
    file.check_one_person()
    channels = file.channels
    stated = _STATED_LEAD.search(file.preamble) if len(channels) == 1 else None
    if stated and (not is_named_as_ecg(channels[0]) or channels[0].name.endswith(stated[1])):
        channels = [Channel(stated[1], channels[0].unit)]
    read = partial(file.read, fs=fs, ignore_times=ignore_times)
    return Source(channels, read, file.may_be_unrelated)
