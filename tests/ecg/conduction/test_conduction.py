import json
import pickle

import numpy as np
import pytest

from htmrs import ecg

FS, LEADS = 500, ["I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6"]
# Each wave's time, its width, and its height in the leads on the left and in V1 and V2.
P = (-0.17, 0.02, 0.12, 0.05)
SHAPES = {
    "narrow": [P, (-0.022, 0.007, -0.1, 0.2), (0, 0.01, 1.2, -1), (0.25, 0.05, 0.3, 0.1)],
    "lbbb": [P, (-0.022, 0.02, 0.8, -1.3), (0.028, 0.02, 0.8, -0.8), (0.27, 0.06, -0.25, 0.5)],
    "rbbb": [P, (-0.02, 0.011, 1, 0.2), (0.005, 0.01, 0, -0.3), (0.05, 0.021, -0.35, 1.1)],
    "flutter": [(-0.022, 0.007, -0.1, 0.2), (0, 0.01, 1.2, -1), (0.12, 0.016, 0.35, 0.35)],
    "ventricular": [(0, 0.035, -1.6, 1.5), (0.24, 0.06, 0.5, -0.5)],
}


def twelve_leads(shapes, rr=None):
    peaks = np.cumsum(rr or [0.83] * len(shapes)) - 0.4
    times = np.arange(round((peaks[-1] + 0.45) * FS))[:, None] / FS
    signal = np.random.default_rng(0).normal(0, 0.005, (len(times), 12))
    for peak, shape in zip(peaks, shapes, strict=True):
        for at, width, left, right in SHAPES[shape]:
            heights = np.array([1, 0.8, -0.2, -0.9, 0.6, 0.3, 0, 0, 0.4, 0.8, 1.1, 1]) * left
            heights[6:8] = right
            signal += heights * np.exp(-(((times - peak - at) / width) ** 2) / 2)
    return ecg.Recording(signal, FS, LEADS)


def only(recording, leads, names=None):
    return ecg.Recording(recording.signal[:, [*map(LEADS.index, leads)]], FS, names or leads)


def as_on_a_page(recording, rhythm_strip):
    printed = np.arange(len(recording))[:, None] * 4 // len(recording) == np.arange(12) // 3
    printed[:, 1] |= rhythm_strip
    return ecg.Recording(np.where(printed, recording.signal, np.nan), FS, LEADS)


@pytest.mark.parametrize("name", ["narrow", "lbbb", "rbbb"])
def test_twelve_leads_and_pages_tell_the_blocks_apart(name):
    whole = twelve_leads([name] * 12)
    for recording in (whole, as_on_a_page(whole, True), as_on_a_page(whole, False)):
        result = ecg.annotate(recording)
        found = result.conduction
        assert result.counts["N"] == len(result) == 12
        assert (found.name, found.leads) == (name, ("I", "II", "V1", "V6"))
        assert 0.5 < found.probability <= 1
        assert (found.qrs_ms >= 120) == (name != "narrow")
        assert found.pictures.shape == found.regions.shape
        assert found.regions.max() > 0


@pytest.mark.parametrize("name", ["narrow", "lbbb", "rbbb"])
def test_a_page_gives_the_width_that_twelve_leads_give(name):
    whole = twelve_leads([name] * 12)
    widths = [ecg.annotate(x).conduction.qrs_ms for x in (whole, as_on_a_page(whole, False))]
    assert widths[1] == pytest.approx(widths[0], abs=6)


def test_a_wave_that_follows_a_rest_is_no_part_of_the_complex():
    widths = [ecg.annotate(twelve_leads([x] * 12)).conduction.qrs_ms for x in ("narrow", "flutter")]
    assert widths[1] == pytest.approx(widths[0], abs=6)


@pytest.mark.parametrize("rhythm_strip", [True, False])
def test_a_ventricular_beat_is_found_in_any_column_of_a_page(rhythm_strip):
    for place in (1, 4, 7, 10):
        shapes, rr = ["narrow"] * 12, [0.83] * 12
        shapes[place], rr[place : place + 2] = "ventricular", [0.5, 1.16]
        result = ecg.annotate(as_on_a_page(twelve_leads(shapes, rr), rhythm_strip))
        assert "".join(result.labels) == "N" * place + "V" + "N" * (11 - place)


@pytest.mark.parametrize(
    ("shape", "name"), [("narrow", "narrow"), ("lbbb", "unknown"), ("rbbb", "unknown")]
)
def test_lead_ii_or_unnamed_leads_can_only_show_that_a_complex_is_narrow(shape, name):
    whole = twelve_leads([shape] * 12)
    for recording in (only(whole, ["II"]), ecg.Recording(whole.signal, FS)):
        assert ecg.annotate(recording).conduction.name == name


@pytest.mark.parametrize("names", [("MLII", "V1"), ("ECG II", "ecg v1"), ("Lead_2", "MCL1")])
def test_leads_are_known_as_recorders_spell_them(names):
    recording = only(twelve_leads(["rbbb"] * 12), ["II", "V1"], names)
    found = ecg.annotate(recording).conduction
    assert (found.name, found.leads[-1]) == ("rbbb", names[1])


def test_with_no_conducted_beat_there_is_nothing_to_measure():
    for recording in (
        ecg.Recording(np.zeros(5000), FS),
        twelve_leads(["ventricular"] * 25, [0.42] * 25),
    ):
        found = ecg.annotate(recording).conduction
        assert found.summary() == {"name": "unknown", "probability": 0, "qrs_ms": None}


def test_it_follows_a_review():
    review = ecg.Review(twelve_leads(["lbbb"] * 12))
    assert review.annotation.conduction.name == "lbbb"
    review.correct(range(12), "Q")
    assert review.annotation.conduction.summary() | {"qrs_ms": 0} == {
        "name": "paced",
        "probability": 1,
        "qrs_ms": 0,
    }


def test_it_reaches_the_summary_the_report_and_a_pickle(tmp_path):
    result = ecg.annotate(twelve_leads(["lbbb"] * 12))
    assert json.loads(json.dumps(ecg.Findings(result).summary()))["conduction"]["name"] == "lbbb"
    page = result.report(tmp_path / "report.html").read_text()
    assert f"QRS {result.conduction.qrs_ms:.0f} ms: left bundle branch block." in page
    assert "Amber marks the regions" in page
    assert pickle.loads(pickle.dumps(result)).conduction.name == "lbbb"


@pytest.mark.parametrize(
    ("record", "name"),
    [("101", "narrow"), ("111", "lbbb"), ("214", "lbbb"), ("212", "rbbb"), ("107", "paced")],
)
def test_a_database_that_the_picture_network_never_saw(data, record, name):
    stored = ecg.read(data / "mitdb" / record)
    minute = ecg.Recording(stored.window(0, 360 * 60), 360, stored.leads)
    assert ecg.annotate(minute).conduction.name == name


def test_a_tall_r_wave_in_v1_is_never_a_left_block(data):
    stored = ecg.read(data / "mitdb/118")
    minute = ecg.Recording(stored.window(0, 360 * 60), 360, stored.leads)
    assert ecg.annotate(minute).conduction.name in ("rbbb", "broad")
