"""ECGs in delimited text."""

import re
from pathlib import Path

from htmrs.ecg.io.leads import LEAD_WORD, is_named_as_ecg
from htmrs.ecg.recording import MAX_RATE, MIN_RATE
from htmrs.io.channels import Channel, Source
from htmrs.io.signal_table import SignalTable

_STATED_LEAD = re.compile(
    rf"(?im)^[^\w\n]*(?:{LEAD_WORD})\W{{1,20}}(?:(?:{LEAD_WORD}) ?)?(\w+)[^\w\n]*$"
)


def open_source(path: Path, fs: float | None) -> Source:
    file = SignalTable(path, is_named_as_ecg, (MIN_RATE, MAX_RATE))
    channels = file.channels
    if len(channels) == 1 and (stated := _STATED_LEAD.search(file.preamble)):
        channels = [Channel(channels[0].name or stated[1], channels[0].unit)]
    return Source(channels, lambda chosen: file.read(chosen, fs))
