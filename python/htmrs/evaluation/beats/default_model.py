"""Rebuilds the model that comes with htmrs: `make model`."""

from htmrs import ecg
from htmrs.ecg.beats.model import DEFAULT_MODEL
from htmrs.evaluation.beats.splits import DEMO_RECORD, NOISE, SVDB
from htmrs.evaluation.datasets import MITDB_RECORDS, physionet_records


def main() -> None:
    mitdb = [record for record in MITDB_RECORDS if record != DEMO_RECORD]
    records = [*physionet_records("mitdb", mitdb), *physionet_records("svdb", SVDB)]
    ecg.train(records, noise=physionet_records("nstdb", NOISE)).save(DEFAULT_MODEL)
    print(f"Wrote {DEFAULT_MODEL}: {DEFAULT_MODEL.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
