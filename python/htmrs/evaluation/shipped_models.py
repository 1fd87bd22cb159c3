"""Rebuilds the models that come with htmrs: `make model`. Arguments name only some of them."""

import sys
from dataclasses import replace
from pathlib import Path

from htmrs import ecg
from htmrs.ecg.beats.model import DEFAULT_MODEL
from htmrs.ecg.conduction import model as conduction_model
from htmrs.ecg.rhythm import atrial
from htmrs.ecg.rhythm.arrests import model as trace_model
from htmrs.ecg.rhythm.origin import model as origin_model
from htmrs.evaluation.beats.splits import DEMO_RECORD, NOISE, SVDB_LEARNED
from htmrs.evaluation.conduction import origin_examples, ptbxl, template_examples
from htmrs.evaluation.datasets import MITDB_RECORDS, physionet_records
from htmrs.evaluation.rhythms import trace_examples
from htmrs.evaluation.rhythms.atrial_data import learn_from_all
from htmrs.evaluation.rhythms.timing_data import learn_from_beat_times


def beats() -> Path:
    mitdb = [record for record in MITDB_RECORDS if record != DEMO_RECORD]
    records = [*physionet_records("mitdb", mitdb), *physionet_records("svdb", SVDB_LEARNED)]
    model = ecg.train(records, noise=physionet_records("nstdb", NOISE))
    replace(model, _timing=learn_from_beat_times()).save(DEFAULT_MODEL)
    return DEFAULT_MODEL


def arrests() -> Path:
    trace_examples.learn(trace_examples.collect()).save(trace_model.DEFAULT_MODEL)
    return trace_model.DEFAULT_MODEL


def origin() -> Path:
    examples = origin_examples.gather(ptbxl.load())
    origin_model.OriginModel.learn(examples.features, examples.origins).save(
        origin_model.DEFAULT_MODEL
    )
    return origin_model.DEFAULT_MODEL


def atrial_fibrillation() -> Path:
    learn_from_all().save(atrial.DEFAULT_MODEL)
    return atrial.DEFAULT_MODEL


def conduction() -> Path:
    template_examples.gather(ptbxl.load()).learned().save(conduction_model.DEFAULT_MODEL)
    return conduction_model.DEFAULT_MODEL


# In order: a later model may learn from what an earlier one makes of a recording.
BUILDERS = {
    "beats": beats,
    "arrests": arrests,
    "origin": origin,
    "conduction": conduction,
    "af": atrial_fibrillation,
}


if __name__ == "__main__":
    for name in sys.argv[1:] or BUILDERS:
        file = BUILDERS[name]()
        print(f"Wrote {file}: {file.stat().st_size / 1e6:.1f} MB")
