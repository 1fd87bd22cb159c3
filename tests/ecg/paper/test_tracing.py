"""Pages that are printed from a known signal, and read back."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from htmrs import ecg
from htmrs.ecg.paper.layouts import LAYOUTS, LEADS
from htmrs.ecg.paper.leads import Piece
from htmrs.ecg.paper.missed_peaks import checked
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
# Five pixels to a millimetre.
SMALL = Style(dpi=127)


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


def test_a_layout_that_was_asked_for_but_breaks_the_laws_is_noted(truth):
    shuffled = ecg.Recording(truth.signal[:, ::-1], 500, LEADS)
    assert "check their names" in trace_page(print_page(shuffled, SMALL), "3x4").notes[-1]


def test_six_limb_leads_are_not_passed_off_as_twelve(truth):
    limbs = ecg.Recording(np.tile(truth.signal[:, :6], 2), 500, LEADS)
    with pytest.raises(ValueError, match="limb leads alone"):
        trace_page(print_page(limbs, replace(SMALL, layout="6x2", strips=(), row_height=25)))


def test_a_mirror_image_is_refused(truth):
    with pytest.raises(ValueError, match="mirror image"):
        trace_page(print_page(truth, SMALL)[:, ::-1])


def test_a_trace_that_ends_on_a_level_stretch_has_no_pulse_there(truth):
    def hold(signal):
        signal[-60:] = 2

    page = trace_page(print_page(changed(truth, hold), replace(SMALL, pulse="none")))
    assert (page.gain, round(page.duration, 1)) == (10, 10)


def test_a_pulse_with_a_step_gives_the_chest_leads_half_the_gain(truth):
    halved = ecg.Recording(truth.signal * np.repeat([1, 0.5], 6), 500, LEADS)
    picture = Image.fromarray(print_page(halved, replace(SMALL, pulse="none")))
    step = np.array([[12, 13, 13, 15.5, 15.5, 18, 18, 19], [0, 0, -10, -10, -5, -5, 0, 0]]).T
    for baseline in 38 + 35 * np.arange(4):
        ImageDraw.Draw(picture).line((np.add(step, [0, baseline]) * 5).ravel().tolist(), "black", 2)
    page = trace_page(np.asarray(picture))
    assert "10 mm/mV (5 in the chest leads)" in page.notes[0]
    assert min(ratios(page, truth, SMALL)) > 12


def test_time_waits_in_a_gap_between_the_columns(truth):
    style = replace(SMALL, layout="6x2", strips=(), row_height=25, separator="none")
    picture = print_page(truth, style)
    # The 5 mm of blank paper that follow the rows go between the columns too.
    page = trace_page(np.hstack([picture[:, :730], picture[:, 1380:1405], picture[:, 730:]]))
    assert page.duration == pytest.approx(10, abs=0.02)
    assert min(ratios(page, truth, style)) > 12


def test_a_close_up_has_the_scale_of_its_large_squares(truth):
    strip = ecg.Recording(truth.signal[:1750, 1], 500)
    page = trace_page(print_page(strip, Style("single", dpi=254))[200:550, 110:1100])
    assert (page.gain, page.duration) == (10, pytest.approx(3.5, abs=0.03))


@pytest.mark.parametrize("fault", ["fax", "dark screen", "grained table"])
def test_other_copies_of_a_page(fault, truth):
    picture = print_page(truth, replace(SMALL, dpi=170, separator="none"))
    if fault == "fax":
        picture = np.asarray(Image.fromarray(picture).convert("1").convert("RGB"))
    elif fault == "dark screen":
        picture = 255 - picture
    else:
        y, x = np.indices(np.add(picture.shape[:2], 200))
        table = np.dstack([110 + 40 * np.sin(y / 7 + 3 * np.sin(x / 190))] * 3).astype(np.uint8)
        table[100:-100, 100:-100] = picture
        picture = table
    page = trace_page(picture)
    assert page.duration == pytest.approx(10, abs=0.03)
    assert np.median(ratios(page, truth, SMALL)) > 15


def test_a_lead_with_peaks_that_were_not_followed_is_left_out():
    ink = np.zeros((600, 700), np.uint8)
    x = np.arange(20.0, 640)
    flat, other = (Piece("I", x, y + np.sin(x), y, 20, 640, 20, True) for y in (300, 500))
    ink[100:302, 298:302] = 100
    assert [piece.trusted for piece in checked([flat, other], ink)] == [False, True]


def test_the_picture_for_the_report_has_no_margin(truth):
    style = Style(header="Name: Jane Doe " * 6)
    page = trace_page(print_page(truth, style))
    assert min(ratios(page, truth, style)) > 12
    # The name stands 26 mm above the first baseline, and the tallest peak 15 mm.
    (first,) = (trace.points for trace in page.tracings[0].traces if trace.lead == "I")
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
