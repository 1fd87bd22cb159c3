import pickle
import re
from dataclasses import replace
from datetime import date, datetime
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot as plt

from htmrs import ecg
from htmrs.report.document import Columns, Facts, Note, Picture, Statement, Table
from htmrs.report.drawing import Drawing
from htmrs.report.holter.wording import Clock, length, percent
from htmrs.report.recording import recording_report

FS = 100
TWELVE = ["I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6"]


def annotated(*pieces, start=None, leads=("II",)):
    """`pieces` are a rhythm, its seconds, and its beats' interval and label if it has beats."""
    times, labels, rhythms, now = [np.empty(0)], [], [], 0
    for name, seconds, rr, label in ((*piece, None, "")[:4] for piece in pieces):
        if rr:
            times.append(np.arange(now + rr / 2, now + seconds, rr))
            labels += label * len(times[-1])
        rhythms.append(ecg.Episode(name, now, now + seconds, rr and 60 / rr))
        now += seconds
    samples, labels = np.rint(np.concatenate(times) * FS).astype(int), np.array(labels, str)

    def fetch(first, last):
        spikes = np.zeros((last - first, len(leads)), np.float32)
        spikes[samples[slice(*samples.searchsorted([first, last]))] - first] = 1
        return spikes

    recording = ecg.Recording.on_demand(fetch, (round(now * FS), len(leads)), FS, leads)
    recording.start = start
    lost = [(e.start_s * FS, e.stop_s * FS) for e in rhythms if e.name == "unreadable"]
    sure = (labels[:, None] == list("NSVFQ")).astype(np.float32)
    unreadable = np.array(lost, int).reshape(-1, 2)
    fields = (samples, labels, sure, tuple("NSVFQ"), unreadable, FS, tuple(rhythms))
    return ecg.Annotation(*fields, recording=recording)


def sinus(seconds, rr=1):
    return "sinus", seconds, rr, "N"


def eventful(start=None):
    return annotated(
        *[sinus(3600), ("af", 1800, 0.5, "N"), sinus(600), ("svt", 4, 0.4, "S"), sinus(596)],
        *[
            ("vt", 5, 0.5, "V"),
            sinus(95),
            ("vt", 1.2, 0.3, "V"),
            sinus(98.8, 1.3),
            ("asystole", 20),
        ],
        *[("paced", 180, 1, "Q"), ("unreadable", 200), sinus(60), ("vf", 40)],
        start=start,
    )


def blocks(of, kind):
    for block in getattr(of, "blocks", of):
        if isinstance(block, kind):
            yield block
        for column in block.columns if isinstance(block, Columns) else ():
            yield from blocks(column, kind)


def report(annotation, **options):
    return recording_report(ecg.Findings(annotation), "a", **options)


def pdf_pages(path):
    return [page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(path)]


def test_the_dangerous_findings_come_first():
    said = list(blocks(report(eventful()), Statement))
    assert [statement.text for statement in said[:4]] == [
        "Ventricular fibrillation or flutter: 1 episode of 40 s, from +2:01:00.",
        "Asystole: 1 episode of 20 s, from +1:53:20.",
        "Ventricular tachycardia: 2 episodes, the longest 10 beats at 120/min, from +1:50:00.",
        "Atrial fibrillation or flutter for 25.4% of the readable time: 1 episode of 30 min at "
        "120/min, from +1:00:00.",
    ]
    assert [statement.tone for statement in said[:4]] == ["danger"] * 3 + ["notable"]


@pytest.mark.parametrize(
    ("piece", "expected"),
    [
        (sinus(10), Statement("Sinus rhythm throughout. Mean rate 60/min.")),
        (sinus(10, 2 / 1.2), Statement("Sinus rhythm throughout. Mean rate 36/min.", "notable")),
        (("af", 10, 1, "N"), Statement("Atrial fibrillation or flutter throughout.", "notable")),
    ],
)
def test_a_strip_of_one_rhythm_says_so_first(piece, expected):
    assert next(blocks(report(annotated(piece)), Statement)) == expected


def test_time_that_counts_for_two_rhythms_is_stated():
    vt, af = ("vt", 25, 0.4, "V"), ("af", 15, 0.5, "N")
    said = [
        x.text
        for x in blocks(
            report(annotated(vt, af, ("vt", 10, 0.4, "V"), af, vt, sinus(10))), Statement
        )
    ]
    assert any("60.0% of the time, including 10.0% that also counts as AF." in x for x in said)


def test_values_with_no_known_scale_are_said_to_have_none():
    result = annotated(sinus(20))
    result.recording.estimated_unit = "arbitrary"
    assert any("scale of the voltage is unknown" in x.text for x in blocks(report(result), Note))


def test_a_range_of_rates_says_that_it_leaves_out_asystole():
    said = [statement.text for statement in blocks(report(eventful()), Statement)]
    assert any(re.search(r"range \d+ to \d+ outside asystole\.$", text) for text in said)


def test_the_cards_give_each_finding_at_its_clock_time():
    document = report(eventful(datetime(2024, 3, 5, 8, 30)))
    cards = {card.title: {row[0]: row[1:] for row in card.rows} for card in blocks(document, Facts)}
    assert cards["Ventricular tachycardia"]["Fastest"] == ("4 beats at 200/min", "10:21:40")
    assert cards["Supraventricular tachycardia"]["Longest"] == ("10 beats at 150/min", "10:10:00")
    assert cards["Pauses of 2 s or more"]["Longest"] == ("21 s", "10:23:19")
    assert cards["Heart rate, over 6 s"]["Lowest"][0] == "46/min"
    assert cards["Recording"]["Readable"][0] == "1 h 58 min (97.3%)"
    assert cards["Pacing"]["Paced"][0] == "2.5% of the readable time"

    titles = [picture.title for picture in blocks(document, Picture)]
    for title in ("Ventricular tachycardia, fastest", "Longest pause", "Bradycardia, slowest"):
        assert title in titles
    for picture in blocks(document, Picture):
        ElementTree.fromstring(picture.drawing.svg())

    hours = next(blocks(document, Table))
    columns = dict(zip(hours.header, zip(*hours.rows, strict=True), strict=True))
    assert columns["From"] == ("08:30:00", "09:00:00", "10:00:00")
    assert columns["AF"] == ("0.0%", "50.0%", "0.0%")
    assert (columns["Beats"][:2], columns["VT"]) == (("1,800", "5,400"), ("0", "0", "2"))


def test_af_from_the_start_also_gets_a_strip_with_an_onset():
    result = annotated(("af", 200, 0.5, "N"), sinus(100), ("af", 50, 0.4, "N"))
    captions = {picture.title: picture.caption for picture in blocks(report(result), Picture)}
    assert "at +0:05:00" in captions["An onset of AF"]
    assert captions["Highest rate in AF. Highest heart rate"].startswith("150/min")


def test_html_and_pdf_say_the_same_and_give_the_date_only_if_asked(tmp_path):
    result = eventful(datetime(2024, 3, 5, 23, 30))
    page = unescape(result.report(tmp_path / "a.html").read_text(encoding="utf-8"))
    first, *others = pdf_pages(result.report(tmp_path / "a.PDF"))
    for statement in blocks(report(result), Statement):
        assert statement.text in page
        assert statement.text in " ".join(first.split())
    for words in ("not a medical device", "AV block", "day 2 00:30:00", "Rhythm and heart rate"):
        assert words in page
        assert words in " ".join(first.split())
    assert "2024-03" not in "".join([page, first, *others])
    assert not re.search(r"<script|<link|src=|url\(", page)
    assert pypdfium2.PdfDocument(tmp_path / "a.PDF")[0].get_size() == pytest.approx(
        (595, 842), 0.01
    )
    assert b"2024-03-06 00:30:00" in result.report(tmp_path / "a.html", date=True).read_bytes()


@pytest.mark.parametrize(
    ("seconds", "leads"),
    [(0.5, ["II"]), (10, TWELVE), (30, ["I"]), (30, TWELVE), (45, TWELVE), (60.5, "ab")],
)
def test_a_short_recording_is_one_page_with_every_beat(seconds, leads, tmp_path):
    result = annotated(sinus(seconds, 0.7), leads=list(leads))
    [page] = pdf_pages(result.report(tmp_path / "a.pdf"))
    words = page.split()
    assert words.count("N") == len(result)
    assert set(leads if seconds < 60 else "a") <= set(words)


def test_leads_that_were_traced_from_paper_keep_their_places():
    result = annotated(sinus(10), leads=TWELVE)
    signal = result.recording.signal.copy()
    signal[np.arange(10 * FS)[:, None] // (5 * FS) != np.arange(12) // 6] = np.nan
    [picture] = blocks(
        report(replace(result, recording=ecg.Recording(signal, FS, TWELVE))), Picture
    )
    texts = ElementTree.fromstring(picture.drawing.svg()).findall("{*}text")
    places = {text.text: float(text.get("x")) for text in texts}
    assert (places["aVF"], places["V1"], places["V6"]) == (11, 136, 136)


@pytest.mark.parametrize("rhythm", ["vf", "asystole", "unreadable"])
@pytest.mark.parametrize("seconds", [20, 200])
def test_a_recording_without_beats_has_a_report(rhythm, seconds):
    document = report(annotated((rhythm, seconds)))
    said = " ".join(statement.text for statement in blocks(document, Statement))
    assert {"vf": "fibrillation", "asystole": "Asystole", "unreadable": "None"}[rhythm] in said
    assert "was found" not in said
    assert not re.search(rb"\b(nan|inf)\b", document.html())


def test_ten_days_of_very_many_episodes_stay_small():
    pieces = [sinus(20, 2), ("svt", 1.5, 0.5, "S")] * 40_000
    document = report(annotated(*pieces, ("vt", 2, 0.4, "V"), sinus(4000)))
    page = document.html()
    assert len(page) < 5e6
    assert b"By the day" in page
    assert [row[2:] for table in blocks(document, Table) for row in table.rows].count(("5", "150"))


def test_any_title_stays_text(tmp_path):
    title = '<b>#panic("x") $a$ *b* \\ Пациент 心电图 مريض 🫀\x00\udc80' + "x" * 500
    result = annotated(sinus(100), leads=["<i>&\x07"])
    page = result.report(tmp_path / "a.html", title=title).read_text(encoding="utf-8")
    assert "<i>" not in page
    assert title[:30] in unescape(page)
    assert title[:30] not in page
    assert title[:32] in pdf_pages(result.report(tmp_path / "a.pdf", title=title))[0]


def test_a_report_needs_its_suffix_and_its_recording(tmp_path):
    result = annotated(sinus(10))
    with pytest.raises(ValueError, match=r"\.html or \.pdf"):
        result.report(tmp_path / "holter.edf")
    copy = pickle.loads(pickle.dumps(result))
    with pytest.raises(ValueError, match="has no recording"):
        copy.report(tmp_path / "a.html")
    assert not list(tmp_path.iterdir())
    assert copy._repr_html_() == result._repr_html_()


def test_only_our_own_pdf_is_replaced(tmp_path):
    result, path = annotated(sinus(10)), tmp_path / "a.pdf"
    result.report(path)
    assert "Again" in pdf_pages(result.report(path, title="Again"))[0]
    path.write_bytes(b"%PDF-1.4 a printout")
    with pytest.raises(ValueError, match="not a report of htmrs"):
        result.report(path)
    assert path.read_bytes() == b"%PDF-1.4 a printout"


def test_a_notebook_gets_the_findings_a_table_and_a_strip():
    result = eventful()
    assert "Asystole: 1 episode of 20 s" in result._repr_html_()
    table = result.to_frame()
    assert list(table) == [
        "sample",
        "time_s",
        "label",
        "rr_s",
        *(f"p_{x}" for x in "NSVFQ"),
        "rhythm",
    ]
    assert table[table.label == "V"].rhythm.tolist() == ["vt"] * 14
    figure = result.plot(np.float64(6598), 6603)
    [axes] = figure.axes
    assert "".join(text.get_text() for text in axes.texts) == "NNVVVVVVSinusVT"
    times, millivolts = axes.lines[0].get_data()
    np.testing.assert_allclose(times[millivolts > 0][:3], [6598.5, 6599.5, 6600.25])
    plt.close(figure)
    for start, stop in ((5, 5), (-1, 4), (9000, None), (0, 7000), (np.nan, 3)):
        with pytest.raises(ValueError, match=r"expected a start|at most"):
            result.plot(start, stop)


def test_the_command_writes_a_pdf_and_keeps_it_current(cli, visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record = visit.write(tmp_path / "in")
    assert "does not look for AV block" in cli("annotate", record).out
    assert not (tmp_path / "visit.report.pdf").exists()
    assert cli("annotate", record, "--pdf", "--date").status == 0
    assert "date is not known" in " ".join(pdf_pages("visit.report.pdf")[0].split())
    assert cli("annotate", record, "--title", "Second").status == 0
    assert "Second" in pdf_pages("visit.report.pdf")[0]


def test_times_and_lengths():
    assert Clock()(90_061.9) == "+25:01:01"
    assert Clock(86_399.5, True, date(2024, 2, 28))(86_401) == "2024-03-01 00:00:00"
    lengths = [length(seconds) for seconds in (2.54, 59.7, 3599.7, 86_400, 260_000)]
    assert lengths == ["2.5 s", "1 min", "1 h", "24 h", "3 days"]
    assert [percent(share) for share in (0, 1e-5, 0.99999, 1)] == ["0%", "<0.1%", ">99.9%", "100%"]


@given(st.integers(3, 5000), st.data())
def test_a_thinned_line_keeps_its_extremes(count, data):
    heights = np.full(count, 5.0)
    heights[data.draw(st.lists(st.integers(0, count - 1), min_size=2, max_size=2, unique=True))] = (
        1,
        9,
    )
    drawing = Drawing(10, 10)
    drawing.line(np.linspace(0, 10, count), heights)
    path = ElementTree.fromstring(drawing.svg())[0].get("d")
    drawn = np.array(re.findall(r"-?\d+", path), int)[1::2].cumsum() / 20
    assert (drawn.min(), drawn.max()) == (1, 9)
    assert len(drawn) <= 200
