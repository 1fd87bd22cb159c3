"""Leaving out a lead while it swings between its amplifier's rails, as a loose electrode does.

Its edges are steep, alike and far apart, and it is flat between them, so by every other measure it
is the cleanest of the leads.
"""

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.recording import Recording
from htmrs.ecg.stretches import runs_of

# A lead is judged in blocks of so many probes, at about this rate in Hz.
_PROBES, _PROBE_RATE = 64, 16
# A probe is on a rail within this share of the block's swing, which allows for a filter's ripple.
_NEAR = 0.02
# A saturated lead is on its rails for this share of a block. A sine wave is for 0.18.
_MOSTLY = 0.5
# And on each for this share. A baseline can lie at one extreme, but no wave stays at the other.
_EACH = 0.2
# Rails are at least this many mV apart. The last bit of a quiet lead has two levels too.
_SMALLEST_SWING = 1.0
# A lead that moves by this many mV is alive.
_ALIVE = 0.15


def without_saturation(recording: Recording) -> Recording:
    """`recording` with a gap in each lead where it is saturated and another lead is not."""
    if recording.n_leads == 1:
        return recording
    shape = len(recording), recording.n_leads
    return Recording.on_demand(_Screen(recording).fetch, shape, recording.fs, recording.leads)


class _Screen:
    """Judges each block as it is first read, which saves a pass over the file."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._step = recording, round(recording.fs / _PROBE_RATE)
        self._size = self._step * _PROBES
        blocks = -(-len(recording) // self._size)
        self._judged = np.zeros(blocks, bool)
        self._lost = np.zeros((blocks, recording.n_leads), bool)

    def fetch(self, start: int, stop: int) -> Floats:
        size, window = self._size, self._recording.window
        first, last = start // size, -(-stop // size)
        if self._judged[first:last].all():
            signal = window(start, stop, copy=False)
        else:
            before = max(first - 1, 0)
            offset, end = before * size, min((last + 1) * size, len(self._recording))
            around = window(offset, end, copy=False)
            self._lost[first:last] = _lost(around[:: self._step])[first - before : last - before]
            self._judged[first:last] = True
            signal = around[start - offset : stop - offset]
        if (lost := self._lost[first:last]).any():
            signal = signal.copy()
            for lead, blocks in enumerate(lost.T):
                for begin, end in ((runs_of(blocks) + first) * size - start).clip(0).tolist():
                    signal[begin:end, lead] = np.nan
        return signal


def _lost(probes: Floats) -> NDArray[np.bool_]:
    """Which leads to leave out of each block, shaped (blocks, leads)."""
    count, leads = probes.shape
    # A last block that is cut short is judged by the one before it.
    rows = np.full((leads, count + -count % _PROBES), np.nan, np.float32)
    rows[:, :count] = probes.T
    blocks = rows.reshape(leads, -1, _PROBES)
    high, low = np.fmax.reduce(blocks, axis=2), np.fmin.reduce(blocks, axis=2)
    with np.errstate(invalid="ignore", over="ignore"):
        swing = high - low
        top = blocks >= (high - _NEAR * swing)[..., None]
        bottom = blocks <= (low + _NEAR * swing)[..., None]
    railed = (swing >= _SMALLEST_SWING) & ((top | bottom).sum(axis=2) > _MOSTLY * _PROBES)
    if not railed.any():
        return np.asarray(railed).T
    railed &= np.minimum(top.sum(axis=2), bottom.sum(axis=2)) > _EACH * _PROBES
    # It begins and ends somewhere in the blocks beside those.
    lost = railed.copy()
    lost[:, 1:] |= railed[:, :-1]
    lost[:, :-1] |= railed[:, 1:]
    # Where no other lead is alive, what clips may be fibrillation, which must be seen.
    return np.asarray(lost & (~lost & (swing > _ALIVE)).any(axis=0)).T
