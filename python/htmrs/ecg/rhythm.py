"""How each beat's timing compares with the patient's own rhythm around it."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.float32]


def running(values: Floats, beats: int, percentile: int = 50) -> Floats:
    padded = np.pad(values, beats // 2, mode="symmetric")
    return ndimage.percentile_filter(padded, percentile, beats)[beats // 2 : -(beats // 2)]


def shifted(values, by):
    return values[np.clip(np.arange(len(values)) + by, 0, len(values) - 1)]


def timing(intervals):
    known = np.isfinite(intervals)
    logs = np.log(np.clip(intervals[known], 0.2, 3)) if known.any() else np.log(np.float32([0.8]))
    at = np.maximum(np.cumsum(known) - 1, 0)
    pairs = np.log((np.exp(logs) + np.exp(shifted(logs, -1))) / 2)
    near = running(pairs, 17)[at]
    far = running(pairs, 301)[at]
    before = np.where(known, logs[at], near)
    after = np.append(before[1:], near[-1])
    prev = np.append(near[0], before[:-1])
    nxt = np.append(after[1:], near[-1])
    lag = [running(np.abs(logs - shifted(logs, -k)), 41, 40)[at] for k in (1, 2, 3)]
    irr = np.minimum.reduce(lag)
    slow = running(logs, 25, 75)[at]
    past = shifted(running(before, 5), -3)
    mx = running(before, 9, 100)
    t = lambda x, s=0.3: np.tanh(x / s)
    return dict(
        pre=t(before - near), post=t(after - near), pre_prev=t(before - prev), post_pre=t(after - before, 0.4),
        prev=t(prev - near), nxt=t(nxt - near), pre_far=t(before - far, 0.4), pre_slow=t(before - slow, 0.4),
        pre_slowfar=t(before - running(logs, 301, 85)[at], 0.6), abs=t(before + 0.4, 0.6),
        irr=t(irr, 0.1), irr1=t(lag[0], 0.2), z=t((before - near) / (irr + 0.015), 6),
        zfar=t((before - far) / (running(np.abs(logs - running(pairs, 301)), 301, 40)[at] + 0.02), 6),
        pre_past=t(before - past), pre_maxpast=t(before - shifted(mx, -5), 0.6), pre_maxnext=t(before - shifted(mx, 5), 0.6),
        comp=t(np.log((np.exp(before) + np.exp(after)) / 2) - near, 0.2),
    )
