"""ECGs in delimited text."""

import re
from collections.abc import Sequence
from pathlib import Path

from htmrs.ecg.io.leads import choose_leads, is_named_as_ecg, names_only_a_lead
from htmrs.ecg.io.millivolts import as_recording
from htmrs.ecg.recording import MAX_RATE, MIN_RATE, Recording
from htmrs.io.channels import Channel
from htmrs.io.signal_table import SignalTable

_STATED_LEAD = re.compile(
    r"(?im)^[^\w\n]*(?:lead|ableitung)\W{1,20}(?:lead |ableitung )?(\w+)[^\w\n]*$"
)


def read(path: Path, wanted: Sequence[str], fs: float | None) -> Recording:
    file = SignalTable(path, is_named_as_ecg, (MIN_RATE, MAX_RATE))
    channels = file.channels
    if len(channels) == 1 and (stated := _STATED_LEAD.search(file.preamble)):
        channels = [Channel(channels[0].name or stated[1], channels[0].unit)]
    chosen = choose_leads(channels, wanted)
    leads = [channels[i] for i in chosen]
    # What stands above a column may be anything, such as the patient's name.
    names = [lead.name for lead in leads] if all(map(names_only_a_lead, leads)) else None
    return as_recording(file.read(chosen, fs), names)
