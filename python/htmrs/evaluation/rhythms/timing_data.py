"""The databases from which the default model's timing network learns."""

import numpy as np

from htmrs._utils.files import StrPath
from htmrs.ecg.beats.timing import FIBRILLATION, TimingNetwork
from htmrs.ecg.beats.timing_training import Timed, learn_timing
from htmrs.evaluation.rhythms.beat_series import BeatSeries, load

DATABASES = ("vitaldb", "ltafdb", "nsr2db")
# A longer interval, in seconds, is more often a gap in the labels than a pause.
_GAP = 3


def learn_from_beat_times(data: StrPath | None = None) -> TimingNetwork:
    return learn_timing(_timed(series) for name in DATABASES for series in load(name, data))


def _timed(series: BeatSeries) -> Timed:
    rr = series.rr
    rr[rr >= _GAP] = np.nan
    labels = series.labels.astype("U2")
    labels[np.isin(series.rhythms, ["(AFIB", "(AFL"]) & (labels != "V")] = FIBRILLATION
    labels[(series.rhythms == "") & (labels != "V")] = ""
    return Timed(rr, labels)
