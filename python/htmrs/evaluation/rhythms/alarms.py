"""The `alarms` protocol: which of an intensive-care monitor's alarms htmrs would raise too."""

from functools import partial

import numpy as np

from htmrs._utils.files import StrPath
from htmrs.ecg.annotation import Annotation, Episode
from htmrs.ecg.beats.model import default_model
from htmrs.ecg.labelling import label
from htmrs.ecg.rhythm.survey import survey
from htmrs.evaluation.metrics import percent
from htmrs.evaluation.result import Result, cell
from htmrs.evaluation.rhythms import trace_examples
from htmrs.evaluation.rhythms.trace_examples import Source
from htmrs.evaluation.rhythms.trace_models import CREDIT, Models, trained
from htmrs.jobs import HERE, Jobs

_KINDS = {
    "Asystole": "asystole",
    "Ventricular_Flutter_Fib": "vf",
    "Ventricular_Tachycardia": "vt",
}
_SECONDS_BEFORE, _VT_BEATS = 16, 5
_METHOD = (
    "cinc2015 in three folds. An alarm is raised if an episode of its kind touches the 16 s before "
    'it: "asystole" for asystole, and "vf", or "vt" of five beats or more, for either ventricular '
    "alarm. The beat model and the origin network are the built-in ones, which have not seen "
    "cinc2015."
)


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    records = [x for x in trace_examples.sources("cinc2015", data) if x.about["alarm"] in _KINDS]
    models = trained(trace_examples.collect(data, jobs), "cinc2015", jobs)
    raised = np.array(jobs.map(partial(_raised, models), records, "Judging alarms")).T
    kinds = np.array([_KINDS[source.about["alarm"]] for source in records])
    true = np.array([source.about["true"] == "1" for source in records])
    sides = {"true": true, "false": ~true}
    shares = {
        name: {side: percent(row[where].sum(), where.sum()) for side, where in sides.items()}
        for name, row in zip(models, raised, strict=True)
    }
    counts = {
        kind: {
            side: [
                int(x.sum()) for x in (raised[0] & where & (kinds == kind), where & (kinds == kind))
            ]
            for side, where in sides.items()
        }
        for kind in _KINDS.values()
    }
    tables = {
        "Alarms raised, %": (
            ["model", *sides],
            [[name, *map(cell, row.values())] for name, row in shares.items()],
        ),
        "Alarms raised by htmrs": (
            ["kind", *sides],
            [[kind, *(f"{n} of {of}" for n, of in row.values())] for kind, row in counts.items()],
        ),
    }
    return Result("alarms", _METHOD, CREDIT, tables, {"raised_percent": shares, "counts": counts})


def is_raised(annotation: Annotation, kind: str) -> bool:
    """Whether a recording that ends at an alarm of this `kind` shows its cause."""

    def is_cause(episode: Episode) -> bool:
        if kind == "asystole":
            return episode.name == kind
        first, last = annotation.times.searchsorted([episode.start_s, episode.stop_s])
        return episode.name == "vf" or (episode.name == "vt" and last - first >= _VT_BEATS)

    since = annotation.rhythms[-1].stop_s - _SECONDS_BEFORE
    return any(is_cause(episode) for episode in annotation.rhythms if episode.stop_s > since)


def _raised(models: Models, source: Source) -> list[bool]:
    recording, kind = source.recording(), _KINDS[source.about["alarm"]]
    surveys = (survey(recording, model=folds[source.fold]) for folds in models.values())
    return [is_raised(label(recording, found, default_model()), kind) for found in surveys]
