"""The `conduction` protocol: bundle branch block and pacing in new patients, also from pages."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from htmrs._utils.files import StrPath
from htmrs.ecg.conduction.judge import name_of, usual_beats
from htmrs.ecg.conduction.template import template_of
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.origin.model import OriginModel
from htmrs.evaluation.conduction import origin_examples, ptbxl, template_examples
from htmrs.evaluation.conduction.labelling import labelled
from htmrs.evaluation.metrics import percent
from htmrs.evaluation.result import Result, cell
from htmrs.jobs import HERE, Jobs

_CODES = {"lbbb": "CLBBB", "rbbb": "CRBBB", "paced": "PACE"}
_SIGNALS, _PAGES = "twelve leads", "3x4 pages"
_FEWER_LEADS = {"II and V1": ["II", "V1"], "lead II": ["II"]}
_ABLATIONS: dict[str, dict[str, Any]] = {
    "random groups": {"random_groups": True},
    "top node on the raw pixels": {"levels": []},
}
# As a fax or a phone gives it, and quick to trace.
_DPI = 150


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE, pages: bool = True) -> Result:
    records = ptbxl.load(data, jobs.progress)
    traced = jobs.map(printed_and_traced, records, "Printing and tracing") if pages else []
    return score(
        records,
        dict(zip((record.name for record in records), traced, strict=False)),
        origin_examples.gather(records, data, jobs),
        template_examples.gather(records, jobs),
        jobs,
    )


def printed_and_traced(record: ptbxl.Record) -> Recording | None:
    """The record as read back from a page in a style of its own, or None if that is refused."""
    from htmrs.ecg.paper.reading import trace_page
    from htmrs.ecg.synthetic.printing import Style, print_page

    style = Style.random(np.random.default_rng(zlib.crc32(record.name.encode())))
    try:
        page = trace_page(print_page(record.recording, replace(style, dpi=_DPI)))
    except ValueError:
        return None
    return Recording(page.signal, page.fs, page.leads)


def score(
    records: Sequence[ptbxl.Record],
    pages: Mapping[str, Recording | None],
    families: origin_examples.Examples,
    templates: template_examples.Examples,
    jobs: Jobs = HERE,
) -> Result:
    work = partial(_fold, records, pages, families, templates)
    folds = jobs.map(work, range(ptbxl.FOLDS), "Cross-validating")
    by_record = {name: found for fold in folds for name, found in fold.items()}
    names = {row: [by_record[x.name][row] for x in records] for row in by_record[records[0].name]}
    scores = {row: _scores(records, np.array(found)) for row, found in names.items()}
    rows = [[row, *(cell(x, 1) for x in found.values())] for row, found in scores.items()]
    return Result(
        protocol="conduction",
        method="Five folds by patient, with records weighted as common as they are in PTB-XL. "
        'Each page is printed in a random style, and one that is refused counts as "unknown".',
        credit=ptbxl.CREDIT,
        tables={"Conduction, %": (["input", *scores[_SIGNALS]], rows)},
        measured={"percent": scores},
    )


def _scores(records: Sequence[ptbxl.Record], names: Any) -> dict[str, float | None]:
    weights = np.array([record.weight for record in records])

    def having(*codes: str) -> Any:
        return weights * [bool(record.codes.intersection(codes)) for record in records]

    scores = {
        f"F1 {name}": percent(
            2 * having(code) @ (names == name), having(code).sum() + weights @ (names == name)
        )
        for name, code in _CODES.items()
    }
    normal, blocked = having("NORM"), having("CLBBB", "CRBBB")
    return scores | {
        "normal called narrow": percent(normal @ (names == "narrow"), normal.sum()),
        "block called narrow": percent(blocked @ (names == "narrow"), blocked.sum()),
        "unknown": percent(weights @ (names == "unknown"), weights.sum()),
    }


def _fold(
    records: Sequence[ptbxl.Record],
    pages: Mapping[str, Recording | None],
    families: origin_examples.Examples,
    templates: template_examples.Examples,
    fold: int,
) -> dict[str, dict[str, str]]:
    """For each record of the fold, the name that it gets in each row of the table."""
    train = families[families.folds != fold]
    origins = OriginModel.learn(train.features, train.origins)
    htm = templates.learned(fold)
    ablated = {
        f"{_SIGNALS}, {x}": templates.learned(fold, **changes) for x, changes in _ABLATIONS.items()
    }
    found: dict[str, dict[str, str]] = {}
    for record in (record for record in records if record.fold == fold):
        inputs = {_SIGNALS: record.recording} | ({_PAGES: pages[record.name]} if pages else {})
        inputs |= {row: record.only(leads) for row, leads in _FEWER_LEADS.items()}
        names = found[record.name] = dict.fromkeys([*inputs, *ablated], "unknown")
        for view, recording in inputs.items():
            if not recording or not (beats := labelled(recording, origins)):
                continue
            shares = [beats.classes.share(beats.after, kind) for kind in ("NS", "Q")]
            sample, pacing = usual_beats(beats.r_peaks, *shares)
            if template := template_of(recording, sample):
                networks = {view: htm} | (ablated if view == _SIGNALS else {})
                names |= {row: name_of(template, pacing, x)[0] for row, x in networks.items()}
    return found
