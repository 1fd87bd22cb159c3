"""Pages that are printed from a known signal, and read back."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from htmrs import ecg
from htmrs.ecg.paper.layouts import LAYOUTS, LEADS
from htmrs.ecg.paper.page import NoEcgError
from htmrs.ecg.paper.reading import trace_page
from htmrs.ecg.synthetic.photograph import photograph
from htmrs.ecg.synthetic.printing import Style, print_page
from htmrs.ecg.synthetic.twelve_leads import simulate_twelve_leads
from htmrs.evaluation.pages.scoring import lead_ratios, signal_to_noise

STYLES = {
    "usual": Style(),
    "100 dpi, no strip": Style(strips=(), dpi=100, separator="bar", label_height=-6),
    "three strips": Style(strips=("V1", "II", "V5"), pulse="right", row_height=28, dotted=True),
    "6x2, grey": Style("6x2", (), row_height=25, grid=(130, 130, 130), pulse="none"),
    "12x1": Style("12x1", (), row_height=20, label_height=5),
    "faded": Style(grid=(252, 238, 238), ink=(90, 90, 90), separator="gap"),
    "no grid": Style(grid=(255, 255, 255)),
    "half gain": Style(gain=5, separator="dashes"),
}


def ratios(page, truth, style):
    return lead_ratios(page, truth, LAYOUTS[style.layout], style.strips)


def changed(recording, change):
    signal = recording.signal.copy()
    change(signal)
    return ecg.Recording(signal, recording.fs, recording.leads)


@pytest.mark.parametrize("name", STYLES)
def test_each_lead_comes_back_at_its_place_and_with_its_beats(name, truth):
    style = STYLES[name]
    page = trace_page(print_page(truth, style))
    assert (page.leads, page.layout, page.gain, page.fs) == (LEADS, style.layout, style.gain, 500)
    assert np.median(ratios(page, truth, style)) > 19
    assert min(ratios(page, truth, style)) > 12
    printed = [1 if lead in style.strips else 1 / LAYOUTS[style.layout].columns for lead in LEADS]
    assert np.isfinite(page.signal).mean(axis=0) == pytest.approx(printed, abs=0.01)
    found, true = ecg.annotate(page), ecg.annotate(truth)
    assert found.times == pytest.approx(true.times, abs=0.04)
    assert set(found.labels) == {"N"}
    assert [episode.name for episode in found.rhythms] == ["sinus"]


@pytest.mark.parametrize("quarters", range(4))
def test_a_photograph_is_read_whichever_way_up(quarters, truth):
    style = Style(pulse="none" if quarters > 1 else "left")
    photo = photograph(print_page(truth, style), np.random.default_rng(quarters), grey=quarters % 2)
    assert min(ratios(trace_page(np.rot90(photo, quarters)), truth, style)) > 12


@pytest.mark.parametrize("quarters", [0, 2])
def test_a_watch_wraps_one_red_lead_over_rows(quarters):
    lead = simulate_twelve_leads(26, random_state=2).signal[:, 1]
    style = Style("single", ink=(205, 10, 32), grid=(190, 190, 190), pulse="none")
    page = trace_page(np.rot90(print_page(ecg.Recording(lead, 500), style), quarters))
    assert (page.layout, page.leads) == ("single", ("ECG",))
    assert page.duration == pytest.approx(26, abs=0.02)
    assert signal_to_noise(page.window(0, 13_000)[:, 0], lead, slice(0, 13_000)) > 17


def test_the_speed_is_given_or_shown_by_a_wide_pulse(truth):
    half = ecg.Recording(truth.signal[:2500, 1], 500)
    style = Style("single", speed=50)
    assert trace_page(print_page(half, style), speed=50).duration == pytest.approx(5, abs=0.02)
    assert trace_page(print_page(half, replace(style, pulse_width=10))).speed == 50


def test_traces_that_cross_stay_apart(truth):
    def deepen(signal):
        signal[:, 6:8] *= 3

    deep, style = changed(truth, deepen), Style(row_height=25)
    assert min(ratios(trace_page(print_page(deep, style)), deep, style)) > 12


def test_a_lead_that_is_rubbed_out_is_named_and_not_worked_out_from_others(truth):
    picture = Image.fromarray(print_page(truth, Style(strips=())))
    # Most of V5, at 200 dpi.
    ImageDraw.Draw(picture).rectangle((1750, 440, 1990, 640), "white")
    page = trace_page(np.asarray(picture))
    assert page.left_out == ("V5",)
    assert "V5" not in page.leads
    assert "V5" in page.notes[-1]


def test_columns_that_show_the_same_seconds_make_no_early_beats(truth):
    # Three beats a second apart, and half a second to the next column's first.
    slower = truth.signal[np.arange(1250) * 13 // 15 + 90]
    repeated = ecg.Recording(np.tile(slower, (4, 1)), 500, LEADS)
    page = trace_page(print_page(repeated, Style(strips=())))
    assert page.duration == pytest.approx(2.5, abs=0.02)


def test_a_page_that_breaks_the_laws_of_the_leads_needs_its_layout(truth):
    def swap(signal):
        signal[:, :6] = signal[:, 6:]

    picture = print_page(changed(truth, swap))
    with pytest.raises(ValueError, match="not clear: name it with --layout"):
        trace_page(picture)
    assert trace_page(picture, "3X4").leads == LEADS
    with pytest.raises(ValueError, match="4 rows of trace, which do not fit the layout 12x1"):
        trace_page(picture, "12x1")


def test_the_picture_for_the_report_has_no_margin(truth):
    style = Style(header="Name: Jane Doe " * 6)
    page = trace_page(print_page(truth, style))
    assert min(ratios(page, truth, style)) > 12
    # The name stands 26 mm above the first baseline, and the tallest peak 15 mm.
    (first,) = (trace.points for trace in page.traces if trace.lead == "I")
    assert np.median(first[:, 1]) < 200


def _text():
    page = Image.new("RGB", (1600, 1100), "white")
    for y in range(60, 1050, 40):
        ImageDraw.Draw(page).text((60, y), "Dear colleague, thank you. " * 5, "black", font_size=22)
    return np.asarray(page)


def _on_grid(signal):
    return print_page(ecg.Recording(signal, 500), Style("single", pulse="none"))


OTHER_PICTURES = {
    "white": lambda: np.full((800, 1200, 3), 255, np.uint8),
    "black": lambda: np.zeros((800, 1200, 3), np.uint8),
    "a dot": lambda: np.zeros((1, 1, 3), np.uint8),
    "noise": lambda: np.random.default_rng(0).integers(0, 256, (900, 1200, 3), np.uint8),
    "a letter": _text,
    "ruled lines": lambda: _on_grid(np.zeros(15_000)),
    "a sine wave": lambda: _on_grid(np.sin(np.arange(15_000) / 90)),
    "share prices": lambda: _on_grid(np.random.default_rng(0).normal(0, 0.01, 15_000).cumsum()),
}


@pytest.mark.parametrize("name", OTHER_PICTURES)
def test_a_picture_of_something_else_gives_no_signal(name):
    with pytest.raises(NoEcgError, match="it shows no ECG"):
        trace_page(OTHER_PICTURES[name]())
