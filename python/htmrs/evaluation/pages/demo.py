"""Printing a simulated ECG, photographing the page, and reading it back."""

from typing import NamedTuple

import numpy as np

from htmrs import ecg
from htmrs.ecg.paper.layouts import LAYOUTS
from htmrs.ecg.paper.reading import trace_page
from htmrs.ecg.synthetic.photograph import photograph
from htmrs.ecg.synthetic.printing import Style, print_page
from htmrs.ecg.synthetic.twelve_leads import simulate_twelve_leads
from htmrs.evaluation.pages.scoring import lead_ratios


class RoundTrip(NamedTuple):
    leads: int
    median_db: float
    beats: int
    """Found on the photograph."""
    true_beats: int
    """Found in the signal that was printed."""


def round_trip() -> RoundTrip:
    truth, style = simulate_twelve_leads(random_state=0), Style()
    page = trace_page(photograph(print_page(truth, style), np.random.default_rng(0)))
    ratios = lead_ratios(page, truth, LAYOUTS[style.layout], style.strips)
    found, true = (len(ecg.detect(recording).samples) for recording in (page, truth))
    return RoundTrip(page.n_leads, float(np.median(ratios)), found, true)
