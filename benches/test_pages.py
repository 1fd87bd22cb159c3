"""No peer runs here: the best open digitiser needs its trained networks, and states 17 s a page."""

import cv2
import numpy as np
import pytest
from PIL import Image

from htmrs import ecg
from htmrs.ecg.synthetic.photograph import photograph
from htmrs.ecg.synthetic.printing import Style, print_page
from htmrs.ecg.synthetic.twelve_leads import simulate_twelve_leads


@pytest.mark.parametrize("layout", ["3x4", "12x1"])
@pytest.mark.parametrize("megapixels", [4, 40])
def test_reading_a_photograph_on_one_thread(benchmark, tmp_path, layout, megapixels):
    style = Style() if layout == "3x4" else Style(layout, (), row_height=18)
    page = print_page(simulate_twelve_leads(random_state=0), style)
    photo = Image.fromarray(photograph(page, np.random.default_rng(0), dpi=200))
    scale = (megapixels * 1e6 / photo.width / photo.height) ** 0.5
    photo.resize((round(photo.width * scale), round(photo.height * scale))).save(tmp_path / "a.jpg")
    benchmark.group = "reading a page"
    cv2.setNumThreads(1)
    assert benchmark(ecg.read, tmp_path / "a.jpg").layout == layout
