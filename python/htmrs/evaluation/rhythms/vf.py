"""The `vf` protocol: ventricular fibrillation and flutter, by duration."""

from functools import partial

import numpy as np

from htmrs._utils.files import StrPath
from htmrs.ecg.io.rhythm_marks import read_rhythm_marks
from htmrs.ecg.rhythm.survey import survey
from htmrs.evaluation.beats.splits import DS2
from htmrs.evaluation.datasets import required_folder
from htmrs.evaluation.metrics import Confusion
from htmrs.evaluation.result import Result, cell
from htmrs.evaluation.rhythms import trace_examples
from htmrs.evaluation.rhythms.trace_examples import FOLDS, VF_NOTES, Source, notes_at
from htmrs.evaluation.rhythms.trace_models import CREDIT, Models, trained
from htmrs.jobs import HERE, Jobs

_STEP_SECONDS, _BOUNDARY_SECONDS = 0.25, 1.0
_UNSCORED = ("(VT", "(NOISE", "")
_METHOD = (
    "vfdb in three folds by record, with DS2, which is never trained on. Se and Sp count time. "
    "Stretches marked VT or NOISE, and 1 s on each side of a change of rhythm, are left out."
)


def evaluate(data: StrPath | None = None, jobs: Jobs = HERE) -> Result:
    mitdb = required_folder("mitdb", data).resolve()
    records = trace_examples.sources("vfdb", data)
    records += [Source(mitdb / name, "mitdb", at % FOLDS, {}) for at, name in enumerate(DS2)]
    models = trained(trace_examples.collect(data, jobs), "vfdb", jobs)
    found = jobs.map(partial(_confusions, models), records, "Finding fibrillation")
    vfdb = [row for row, source in zip(found, records, strict=True) if source.database == "vfdb"]
    scores = {}
    for name in models:
        pooled, alone = (
            Confusion.total(x[name] for x in part).by_class() for part in (found, vfdb)
        )
        scores[name] = {
            "se": pooled["True"]["se"],
            "sp": pooled["False"]["se"],
            "ppv": pooled["True"]["ppv"],
            "sp_vfdb": alone["False"]["se"],
        }
    rows = [[name, *map(cell, score.values())] for name, score in scores.items()]
    table = ["model", "Se", "Sp", "+P", "Sp on vfdb alone"], rows
    return Result("vf", _METHOD, CREDIT, {"Fibrillation and flutter, %": table}, {"vf": scores})


def _confusions(models: Models, source: Source) -> dict[str, Confusion]:
    recording = source.recording()
    times = np.arange(0, recording.duration, _STEP_SECONDS)
    notes, changes = notes_at(source.path, times), read_rhythm_marks(source.path)[0]
    steady = changes.searchsorted(times - _BOUNDARY_SECONDS) == changes.searchsorted(
        times + _BOUNDARY_SECONDS
    )
    scored = steady & ~np.isin(notes, _UNSCORED)
    truth = np.isin(notes[scored], VF_NOTES).astype(str)
    confusions = {}
    for name, folds in models.items():
        arrests = survey(recording, model=folds[source.fold]).arrests
        edges = np.ravel([(e.start_s, e.stop_s) for e in arrests if e.name == "vf"])
        called = edges.searchsorted(times[scored], "right") % 2 == 1
        confusions[name] = Confusion.of(["False", "True"], truth, called.astype(str))
    return confusions
