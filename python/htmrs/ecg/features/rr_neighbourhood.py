"""Each RR interval against the dozen around it, in more detail than the local RR gives."""

import numpy as np

from htmrs.ecg.features.neighbours import ScaledFeatures, shifted
from htmrs.ecg.features.rr_intervals import RRSeries
from htmrs.ecg.filters import running_median, running_percentile


def neighbourhood_features(rr: RRSeries) -> ScaledFeatures:
    log_rr, pre_rr = rr.log_rr, rr.features["pre_rr"][0]
    two_intervals = np.logaddexp(log_rr, shifted(log_rr, -1)) - (log_rr - pre_rr)
    shortest, median, longest = (
        running_percentile(log_rr, 41, percentile) for percentile in (10, 50, 90)
    )
    return {
        "third_pre_rr": (shifted(pre_rr, -2), 0.3),
        "fourth_pre_rr": (shifted(pre_rr, -3), 0.3),
        "third_post_rr": (shifted(pre_rr, 3), 0.3),
        "rr_over_second_before": (log_rr - shifted(log_rr, -2), 0.3),
        "rr_over_second_after": (log_rr - shifted(log_rr, 2), 0.3),
        "rr_over_nine": (log_rr - running_median(log_rr, 9), 0.15),
        "rr_over_longer_of_thirteen": (log_rr - running_percentile(log_rr, 13, 65), 0.2),
        "last_two_rr": (two_intervals - 0.35, 0.35),
        "rr_skew": (shortest + longest - 2 * median, 0.2),
    }
