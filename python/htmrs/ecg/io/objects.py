"""A recording from whatever people have: a path, an array, a table, a wfdb record or an MNE Raw.

Objects of other libraries are known by their attributes, so that none has to be imported.
"""

import math
import os
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.io.reading import read
from htmrs.ecg.io.selection import recording_of
from htmrs.ecg.recording import MAX_LEADS, Recording, check_rate
from htmrs.io.channels import Channel, Samples, Source, held
from htmrs.io.start import known

# MNE holds channels of these types in volts. It calls every channel of an EDF file EEG.
_MNE_VOLTAGES = ("ecg", "eeg", "eog", "emg", "bio")


def recording_from(
    source: object, fs: float | None = None, leads: str | Sequence[str] = ()
) -> Recording:
    """`source` in millivolts, without the channels that are no ECG.

    `fs` is the rate in Hz, where the source has none. `leads` chooses channels by name or by
    number from 1, and names the columns of an array.
    """
    wanted = [leads] if isinstance(leads, str) else list(map(str, leads))
    if isinstance(source, str | os.PathLike):
        return read(source, fs=fs, leads=wanted)
    recording = _converted(source, None if fs is None else check_rate(fs), wanted)
    if fs is not None and not math.isclose(fs, recording.fs):
        raise ValueError(f"the recording has a rate of {recording.fs:g} Hz, not {fs:g}")
    return recording


def _converted(source: Any, fs: float | None, wanted: list[str]) -> Recording:
    if isinstance(source, Recording):
        if wanted:
            raise ValueError("a Recording has its leads already: choose them with ecg.read")
        return source
    if hasattr(source, "iloc"):
        from htmrs.ecg.io import frames

        return recording_of(frames.open_source(source, fs), wanted, free_text=True)
    if hasattr(source, "ch_names") and hasattr(source, "n_times"):
        return _of_mne(source, wanted)
    if hasattr(source, "to_legacy_record"):
        source = source.to_physical().to_legacy_record()
    if hasattr(source, "p_signal"):
        return recording_of(_of_wfdb(source), wanted)
    if isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], dict):
        # What `wfdb.rdsamp` returns.
        return recording_of(_described(source[1], source[0].T), wanted)
    return _of_array(source, fs, wanted)


def _of_array(source: Any, fs: float | None, wanted: list[str]) -> Recording:
    values = np.asanyarray(source)
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2):
        shape = f" of {values.dtype} shaped {values.shape}" if values.ndim else ""
        raise TypeError(
            "expected a path, a Recording, an array of numbers, a DataFrame, a wfdb record or an "
            f"MNE Raw, got {type(source).__name__}{shape}"
        )
    if fs is None:
        raise ValueError("an array does not show its sampling rate: give it with fs=")
    if not values.size:
        raise ValueError("the recording has no samples")
    # Time runs along the longer side.
    rows = np.atleast_2d(values.T if len(values) == max(values.shape) else values)
    if len(rows) > MAX_LEADS:
        raise ValueError(f"expected at most {MAX_LEADS} leads, got an array shaped {values.shape}")
    names = [""] * len(rows) if all(map(str.isdecimal, wanted)) else wanted
    if len(names) != len(rows):
        raise ValueError(f"expected {len(rows)} lead names for this array, got {len(names)}")
    signals = np.ma.filled(rows.astype(np.float32), np.nan) if np.ma.isMA(rows) else rows
    return recording_of(held([Channel(name, "", fs) for name in names], list(signals)), wanted)


def _of_wfdb(record: Any) -> Source:
    fields = {name: getattr(record, name) for name in ("fs", "sig_name", "units")}
    fields |= {"base_date": record.base_date, "base_time": record.base_time}
    if record.e_p_signal is not None or record.e_d_signal is not None:
        signals = record.e_p_signal or record.dac(expanded=True)
        return _described(fields, signals, record.samps_per_frame)
    if record.p_signal is None and record.d_signal is None:
        raise ValueError("this wfdb record is only a header: give its path, or read its signals")
    return _described(fields, (record.dac() if record.p_signal is None else record.p_signal).T)


def _described(
    fields: dict[str, Any], signals: Sequence[NDArray[Any]], per_frame: Sequence[int] = ()
) -> Source:
    """`signals`, with what the `fields` of a WFDB header say of them."""
    count = len(signals)
    names, units = (fields.get(key) or [""] * count for key in ("sig_name", "units"))
    channels = [
        Channel(name or "", unit or "", fields["fs"] * each)
        for name, unit, each in zip(names, units, per_frame or [1] * count, strict=True)
    ]
    return held(channels, signals, known(fields.get("base_date"), fields.get("base_time")))


def _of_mne(raw: Any, wanted: list[str]) -> Recording:
    fs, kinds, began = float(raw.info["sfreq"]), raw.get_channel_types(), raw.info["meas_date"]
    good = [i for i, name in enumerate(raw.ch_names) if name not in raw.info["bads"]]
    # A channel whose type is ECG is one, whatever its name.
    typed = [i for i in good if kinds[i] == "ecg"]
    offered = range(len(kinds)) if wanted else typed or good
    units = dict.fromkeys(_MNE_VOLTAGES, "V") | {"misc": ""}
    channels = [Channel(raw.ch_names[i], units.get(kinds[i], kinds[i]), fs) for i in offered]
    began = began and began + timedelta(seconds=float(raw.first_time))
    # MNE calls a file's local time UTC, so the zone is dropped.
    start = known(began.date(), began.time()) if began else None

    def read_samples(chosen: Sequence[int]) -> Samples:
        picks = [offered[i] for i in chosen]

        def fetch(first: int, last: int) -> NDArray[np.float32]:
            return np.array(raw.get_data(picks, first, last).T, np.float32, order="C")

        return Samples([channels[i] for i in chosen], int(raw.n_times), fs, fetch, start)

    names = wanted or [raw.ch_names[i] for i in typed]
    return recording_of(Source(channels, read_samples), names)
