"""Printouts as files: their formats, and what the commands make of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image
from scipy.ndimage import uniform_filter1d

from htmrs import ecg
from htmrs.ecg.io.origin import reviewed_recording
from htmrs.ecg.paper.layouts import LAYOUTS, LEADS
from htmrs.ecg.review.folder import ReviewFolder
from htmrs.ecg.synthetic.printing import Style, print_page
from htmrs.ecg.synthetic.twelve_leads import simulate_twelve_leads
from htmrs.evaluation.pages.scoring import lead_ratios, signal_to_noise


@pytest.fixture(scope="module")
def picture(truth):
    return Image.fromarray(print_page(truth, Style(dpi=150)))


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def worst_lead(path, truth):
    return min(lead_ratios(ecg.read(path), truth, LAYOUTS["3x4"], ("II",)))


@pytest.mark.parametrize(
    ("name", "mode"), [("a.JPG", "CMYK"), ("a.png", "P"), ("a.tif", "I;16"), ("a.bmp", "L")]
)
def test_pictures_in_any_format(name, mode, picture, truth):
    deep = Image.fromarray(np.asarray(picture.convert("L")) * np.uint16(257))
    (deep if mode == "I;16" else picture.convert(mode, dither=Image.Dither.NONE)).save(name)
    assert worst_lead(name, truth) > 12


def test_a_scanned_pdf_whose_first_page_is_a_cover(picture, truth):
    Image.new("RGB", (600, 800), "white").save("a.pdf", save_all=True, append_images=[picture])
    assert worst_lead("a.pdf", truth) > 12


@rc_context({"path.simplify": False})
def draw_pdf(signal, averaged=1, footer=""):
    figure = Figure((280 / 25.4, 180 / 25.4))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 280), ylim=(180, 0), frame_on=False)
    for step, width in ((1, 0.2), (5, 0.6)):
        axes.vlines(np.arange(0, 280, step), 0, 180, "pink", linewidth=width)
        axes.hlines(np.arange(0, 180, step), 0, 280, "pink", linewidth=width)
    x = 15 + np.arange(5000) / 20
    cells = [(n % 3, n, slice(n // 3 * 1250, (n // 3 + 1) * 1250)) for n in range(12)]
    for row, lead, span in [*cells, (3, 1, slice(None))]:
        y = 35 + 35 * row - 10 * uniform_filter1d(signal[:, lead], averaged)
        axes.plot(*(z[span][averaged // 2 :: averaged] for z in (x, y)), "k", lw=0.8)
    axes.text(15, 175, footer)
    figure.savefig("a.pdf")


def test_a_drawn_pdf_gives_its_own_points(truth):
    draw_pdf(truth.signal)
    assert worst_lead("a.pdf", truth) > 28


def test_a_pdf_of_few_points_gets_its_peaks_back(truth):
    draw_pdf(truth.signal, averaged=5)
    assert np.nanmax(ecg.read("a.pdf").signal[:, 1]) == pytest.approx(
        truth.signal[:, 1].max(), 0.02
    )


def test_a_pdf_may_state_its_speed_and_gain(truth):
    draw_pdf(truth.signal, footer="50 mm/sec   20,0 mm/mV   0.05-150 Hz")
    page = ecg.read("a.pdf")
    assert (page.speed, page.gain, round(page.duration)) == (50, 20, 5)


@pytest.mark.parametrize("name", ["a.png", "a.pdf"])
def test_a_file_that_is_cut_short(name, picture, cli):
    picture.save(name)
    Path(name).write_bytes(Path(name).read_bytes()[:5000])
    assert cli("annotate", name).refused("damaged")
    assert list(Path().iterdir()) == [Path(name)]


def test_a_huge_page_is_refused_unread(cli):
    Image.new("1", (10_001, 10_000)).save("a.png")
    assert cli("annotate", "a.png").refused("at most 100 megapixels")


def test_options_that_make_no_sense(picture, cli):
    picture.save("a.png")
    Path("a.csv").write_text("0\n")
    assert cli("annotate", "a.png", "--layout", "4x4").refused("one of 3x4, 6x2, 12x1, single")
    assert cli("annotate", "a.png", "--speed", "0").refused("5 to 100 mm/s")
    assert cli("annotate", "a.csv", "--speed", "25").refused("for pictures and PDFs")


def test_without_the_extra_a_message_says_what_to_install(picture, cli, monkeypatch):
    monkeypatch.setattr("htmrs.ecg.io.printout.find_spec", lambda _: None)
    picture.save("a.png")
    assert cli("annotate", "a.png").refused('pip install "htmrs[paper]"')
    assert cli("annotate", ".").refused('pip install "htmrs[paper]"')


def test_annotate_keeps_the_signal_and_replaces_no_record(picture, cli):
    picture.save("a.png")
    Path("a.hea").write_text("mine")
    files = json.loads(cli("annotate", "a.png", "--json").out)["files"]
    kept, page = ecg.read(files["header"]), ecg.read("a.png")
    assert kept.leads == LEADS
    np.testing.assert_allclose(kept.signal, page.signal, atol=1e-3)
    assert "what was traced from it" in Path(files["report"]).read_text()
    assert Path("a.hea").read_text() == "mine"
    Path(files["header"]).write_text("mine too")
    assert cli("annotate", "a.png").refused("was changed since")


def test_a_folder_passes_over_what_shows_no_ecg(picture, cli):
    Path("in").mkdir()
    picture.save("in/my scan.v2.jpg")
    Image.new("RGB", (800, 600), "blue").save("in/sky.png")
    assert cli("annotate", "in/my scan.v2.jpg", "--pdf", "-o", "in").status == 0
    shutil.copy("in/my scan.v2.report.pdf", "in/renamed.pdf")
    summary = json.loads(cli("annotate", "in", "--processes", 1, "--json").out)
    assert [(e["file"], e["status"]) for e in summary["entries"]] == [
        ("my scan.v2.jpg", "labelled")
    ]
    assert summary["passed_over"] == ["renamed.pdf", "sky.png"]


def test_a_review_finds_its_page_again(picture):
    picture.save("a.png")
    folder = ReviewFolder("a.png", "out", speed=50, leads=["ii"])
    folder.export()
    again = reviewed_recording(Path("out/a.reviewed"))
    assert (again.leads, round(again.duration)) == (("II",), 5)


def save_pages(name, *pictures):
    first, *others = (Image.fromarray(np.asarray(picture)) for picture in pictures)
    first.save(name, save_all=True, append_images=others)


def strip(signal, **style):
    return print_page(ecg.Recording(signal, 500), Style("single", dpi=150, **style))


@pytest.fixture(scope="module")
def lead():
    return simulate_twelve_leads(50, random_state=2).signal[:, 1]


def test_a_strip_goes_on_from_page_to_page_at_the_first_ones_gain(lead, cli):
    cover = Image.new("RGB", (600, 800), "white")
    save_pages(
        "a.pdf",
        cover,
        strip(lead[:10_000], gain=5),
        strip(lead[10_000:17_000], gain=5, pulse="none"),
    )
    files = json.loads(cli("annotate", "a.pdf", "--json").out)["files"]
    kept, report = ecg.read(files["header"]), Path(files["report"]).read_text()
    assert kept.duration == pytest.approx(34, abs=0.03)
    assert signal_to_noise(kept.window(0, 17_000)[:, 0], lead, slice(10_000, 16_900)) > 12
    for said in ("Page 2, and what", "Page 3, and what", "No ECG was found on page 1 of 3"):
        assert said in report


def test_a_page_without_beats_is_part_of_its_strip(lead):
    waves = 0.5 * np.sin(np.arange(10_000) / 20 + np.sin(np.arange(10_000) / 310))
    save_pages("a.tif", strip(waves), strip(lead[:10_000]))
    page = ecg.read("a.tif")
    assert page.duration == pytest.approx(40, abs=0.03)
    assert signal_to_noise(page.window(0, 10_000)[:, 0], waves, slice(100, 9_900)) > 12


def test_a_strip_that_ends_within_a_row_is_parted_from_the_next(lead):
    save_pages("a.tif", strip(lead[:12_000]), strip(lead[15_000:]))
    gap = np.flatnonzero(np.isnan(ecg.read("a.tif").signal)) / 500
    assert (gap[0], gap[-1]) == pytest.approx((24, 25), abs=0.03)


def test_a_page_that_repeats_another_is_left_out(picture, lead):
    for page, seconds in ((picture, 10), (strip(lead[:10_000]), 20)):
        save_pages("a.tif", page, page)
        traced = ecg.read("a.tif")
        assert round(traced.duration) == seconds
        assert "Page 2 repeats page 1, and was left out." in traced.notes


def test_a_page_that_differs_in_one_beat_is_no_repeat(lead):
    other = lead[:15_000].copy()
    other[6000:6400] *= -0.2
    save_pages("a.tif", strip(lead[:15_000]), strip(other))
    assert round(ecg.read("a.tif").duration) == 60


def test_twelve_leads_are_read_beside_a_page_that_cannot_be_traced(picture, truth):
    chest_leads_twice = ecg.Recording(np.tile(truth.signal[:, 6:], 2), 500, LEADS)
    save_pages("a.tif", picture, print_page(chest_leads_twice, Style(dpi=150)))
    page = ecg.read("a.tif")
    assert page.leads == LEADS
    assert "Page 2 of 2 could not be traced, and was not analysed." in page.notes


def test_pages_that_cannot_be_joined_are_refused(picture, lead, cli):
    save_pages("a.pdf", picture, strip(lead[:10_000]))
    assert cli("annotate", "a.pdf").refused("page 2 cannot be joined to page 1")
    save_pages("a.pdf", strip(lead[:10_000]), picture)
    assert cli("annotate", "a.pdf").refused("page 2 cannot be joined to page 1")
    save_pages("a.pdf", picture, *[Image.new("RGB", (60, 80))] * 20)
    assert cli("annotate", "a.pdf").refused("21 pages, and htmrs reads up to 20")
