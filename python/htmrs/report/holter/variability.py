"""Heart rate variability, and its Poincaré plot."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.rhythm.variability import nn_milliseconds, successive
from htmrs.report.document import Block, Columns, Heading, Note, Picture, Table
from htmrs.report.drawing import ACCENT, MUTED, Drawing
from htmrs.report.holter.study import Study
from htmrs.report.holter.wording import MISSING, number

# In millimetres.
_SIDE, _MARGIN, _DOT = 50, 10, 0.5
_TICK_MS = 200


def variability(study: Study) -> Iterator[Block]:
    found = study.findings.variability
    yield Heading("Heart rate variability")
    if found.rmssd is None:
        yield Note("There are too few N beats in a row in sinus rhythm to measure it.")
        return
    rows = [
        ("NN intervals", number(found.count)),
        ("Mean NN", number(found.mean_nn, " ms")),
        ("SDNN, their standard deviation", number(found.sdnn, " ms")),
        ("SDANN, that of their five-minute means", number(found.sdann, " ms")),
        ("RMSSD, the typical change from one to the next", number(found.rmssd, " ms")),
        (
            "pNN50, the share of changes over 50 ms",
            MISSING if found.pnn50 is None else f"{found.pnn50:.1f}%",
        ),
        ("SD1, the plot's spread across its diagonal", number(found.sd1, " ms")),
        ("SD2, its spread along the diagonal", number(found.sd2, " ms")),
    ]
    note = "An NN interval lies between two N beats in sinus rhythm. Ectopic beats are left out."
    plot = _poincare(*successive(nn_milliseconds(study.beats)))
    picture = Picture(plot, "Poincaré plot", "Each NN interval against the one before, in ms.")
    yield Columns([[Table(["Measure", "Value"], rows), Note(note)], [picture]])


def _poincare(earlier: NDArray[np.float64], later: NDArray[np.float64]) -> Drawing:
    """Dots on a grid, darker where there are more, so that its size is bounded."""
    low, high = np.quantile(later, [0.0005, 0.9995]) / _TICK_MS
    low, high = _TICK_MS * (np.ceil(low) - 1), _TICK_MS * (np.floor(high) + 1)
    drawing, base = Drawing(_SIDE + 2 * _MARGIN, _SIDE + 7), _SIDE + 2
    for tick in np.arange(low, high + 1, _TICK_MS * np.ceil((high - low) / _TICK_MS / 7)):
        along = _SIDE * (tick - low) / (high - low)
        drawing.rules([_MARGIN, _MARGIN + along], [base - along, base], [_SIDE, 0], [0, -_SIDE])
        drawing.text(_MARGIN + along, base + 3.5, f"{tick:.0f}", anchor="middle", size=2.1)
        drawing.text(_MARGIN - 1.5, base - along + 0.8, f"{tick:.0f}", anchor="end", size=2.1)
    drawing.rules(_MARGIN, base, _SIDE, -_SIDE, MUTED)
    counts = np.histogram2d(earlier, later, round(_SIDE / _DOT), [(low, high)] * 2)[0]
    for share, opacity in ((0, 0.4), (0.05, 0.5), (0.3, 1)):
        x, y = np.nonzero(counts > share * counts.max())
        drawing.boxes(_MARGIN + _DOT * x, base - _DOT * y, _DOT, -_DOT, ACCENT, opacity)
    return drawing
