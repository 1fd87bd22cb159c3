"""A picture of a stream and its anomaly scores."""

import io
import warnings

import numpy as np
from matplotlib import dates

from htmrs.report.drawing import ACCENT
from htmrs.report.page import literal, new_figure
from htmrs.series.monitoring import Scored

FORMATS = ("png", "svg", "pdf")

_ALARM = "#d1342f"


def plot(scored: Scored, threshold: float, title: str, kind: str = "png") -> bytes:
    """The values above their scores, with the anomalies marked, as a file of the given kind."""
    series, alarms = scored.series, scored.scores >= threshold
    rows = scored.skipped + np.arange(1, len(alarms) + 1)
    places = rows if series.timestamps is None else series.timestamps
    figure = new_figure(12, 5)
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))

    above.plot(places, series.values, color=ACCENT, linewidth=0.6)
    label = f"score of {threshold:g} or more ({alarms.sum()})"
    above.plot(
        places[alarms], series.values[alarms], "o", color=_ALARM, fillstyle="none", label=label
    )
    above.set_title(title, loc="left", parse_math=False)
    above.set_ylabel(literal(series.name))
    above.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderpad=0)

    below.plot(places, scored.scores, color=ACCENT, linewidth=0.6)
    below.axhline(threshold, color=_ALARM, linewidth=0.8, linestyle="--")
    below.set(ylabel="score", ylim=(0, 1))
    if series.timestamps is None:
        below.set_xlabel("row")
    else:
        ticks = below.xaxis.get_major_locator()
        below.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
    for axes in (above, below):
        axes.spines[["top", "right"]].set_visible(False)

    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format=kind, dpi=120)
    return picture.getvalue()
