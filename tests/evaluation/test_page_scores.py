import numpy as np
import pytest

from htmrs import ecg
from htmrs.ecg.paper.layouts import LAYOUTS
from htmrs.ecg.synthetic.twelve_leads import simulate_twelve_leads
from htmrs.evaluation.pages.protocol import evaluate
from htmrs.evaluation.pages.scoring import einthoven_correlation, lead_ratios, signal_to_noise

TRUTH = simulate_twelve_leads(random_state=0)


def test_a_shift_and_an_offset_are_forgiven_but_not_a_gain_or_a_gap():
    true, span = TRUTH.signal[:, 1], slice(1250, 2500)
    assert signal_to_noise(np.roll(true, 40) * 0.9 + 3, true, span) == pytest.approx(20, abs=0.01)
    assert signal_to_noise(np.where(np.arange(5000) < 1900, true, np.nan), true, span) < 6


def test_what_is_unread_scores_nothing():
    one = ecg.Recording(TRUTH.signal[:, 0] * 0.9, 500, ["I"])
    assert lead_ratios(one, TRUTH, LAYOUTS["3x4"], ()) == pytest.approx([20] + [0] * 11, abs=0.01)
    assert einthoven_correlation(one) is None
    assert einthoven_correlation(TRUTH) == pytest.approx(1)


def test_the_protocol_on_a_page_of_each_kind(data, tmp_path):
    (tmp_path / "ptbxl").symlink_to(data / "ptbxl")
    for kind, pattern in (("kit", "08257*"), ("pdf", "04619*"), ("real", "ecg00043*")):
        (tmp_path / "pages" / kind).mkdir(parents=True)
        for file in (data / "pages" / kind).glob(pattern):
            (tmp_path / "pages" / kind / file.name).symlink_to(file)
    measured = evaluate(tmp_path).measured
    floors = {"pictures": 20, "PDF": 24, "pictures, degraded": 14, "PDF, degraded": 14}
    assert {
        name: min(measured["median_db"][name], floor) for name, floor in floors.items()
    } == floors
    assert measured["agree_percent"] == 100
