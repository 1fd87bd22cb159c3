"""The protocol `pages`: printouts with known signals, clean and degraded, and real ones."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from htmrs import ecg
from htmrs._utils.files import StrPath
from htmrs.ecg.io.printout import require_extra
from htmrs.ecg.paper.layouts import LAYOUTS
from htmrs.evaluation.datasets import required_folder
from htmrs.evaluation.pages.scoring import einthoven_correlation, lead_ratios
from htmrs.evaluation.result import Result, cell
from htmrs.io.kinds import is_page
from htmrs.jobs import HERE, Jobs

CREDIT = (
    "Data: PTB-XL (Wagner et al. 2020, PhysioNet), printed by ECGtizer and by ECG-Image-Kit; real "
    "pages from Shivashankara et al. 2024, and from Khan and Hussain 2021."
)
METHOD = (
    "Each lead's signal-to-noise ratio over its printed span, without the mean and at the best "
    "shift within 100 ms; an unread lead scores 0 dB. Degraded pages are tilted by up to 5 "
    "degrees, in perspective, shadowed, grey, blurred, and saved as JPEG at 150 dpi. A real page "
    "agrees if I + III correlates with II at 0.9 or more; those under 900 pixels wide are left out."
)
_AGREES, _NARROWEST = 0.9, 900


class _Known(NamedTuple):
    """A page in the layout 3x4 with a strip of lead II, and the record that it shows."""

    file: Path
    record: Path
    degraded: bool
    seed: int


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    require_extra()
    pages, ptbxl = required_folder("pages", data), required_folder("ptbxl", data)
    files = {
        name: sorted(filter(is_page, (pages / name).absolute().iterdir()))
        for name in ("kit", "pdf", "real")
    }
    ratios: dict[str, dict[str, list[float]]] = {}
    for name, kind, records in (("kit", "pictures", pages / "kit"), ("pdf", "PDF", ptbxl)):
        for degraded in (False, True):
            title = kind + ", degraded" * degraded
            known = [
                _Known(file, records.absolute() / file.stem, degraded, seed)
                for seed, file in enumerate(files[name])
            ]
            scores = jobs.map(_ratios, known, f"Tracing {title}")
            ratios[title] = {
                page.file.name: score for page, score in zip(known, scores, strict=True)
            }
    real = list(filter(_is_wide, files["real"]))
    correlations = jobs.map(_correlation, real, "Tracing real pages")
    agreeing = sum((correlation or 0) >= _AGREES for correlation in correlations)
    medians = {title: float(np.median(list(scores.values()))) for title, scores in ratios.items()}
    rows = [
        [
            title,
            cell(len(scores)),
            cell(medians[title], 1),
            cell(float(np.quantile(list(scores.values()), 0.1)), 1),
        ]
        for title, scores in ratios.items()
    ]
    share, unread = 100 * agreeing / max(len(real), 1), correlations.count(None)
    return Result(
        protocol="pages",
        method=METHOD,
        credit=CREDIT,
        tables={
            "Known signals, dB": (["pages", "count", "median lead", "worst tenth"], rows),
            "Real pages": (
                ["count", "agree", "agree %", "unread"],
                [[cell(len(real)), cell(agreeing), cell(share, 1), cell(unread)]],
            ),
        },
        measured={
            "median_db": medians,
            "agree_percent": share,
            "leads_db": ratios,
            "correlations": {file.name: r for file, r in zip(real, correlations, strict=True)},
        },
    )


def _ratios(page: _Known) -> list[float]:
    traced = _degraded(page) if page.degraded else _read(page.file)
    return lead_ratios(traced, ecg.read(page.record), LAYOUTS["3x4"], ("II",))


def _correlation(file: Path) -> float | None:
    return einthoven_correlation(_read(file))


def _read(file: Path) -> ecg.Recording | None:
    with suppress(ValueError):
        return ecg.read(file)
    return None


def _degraded(page: _Known) -> ecg.Recording | None:
    from htmrs.ecg.paper.loading import scans_in
    from htmrs.ecg.paper.reading import trace_page
    from htmrs.ecg.synthetic.photograph import photograph

    picture = next(scans_in(page.file)).picture
    with suppress(ValueError):
        return trace_page(photograph(picture, np.random.default_rng(page.seed), grey=True))
    return None


def _is_wide(file: Path) -> bool:
    with Image.open(file) as image:
        return image.width >= _NARROWEST
