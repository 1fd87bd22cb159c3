"""`htmrs demo`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from htmrs._utils.receipts import Output, source_hash
from htmrs.cli.annotate import print_findings
from htmrs.cli.output import ForceOption, JsonOption, print_json, print_table, printable, working


def demo(
    pictures: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Also write the simulated pictures to this new folder."
        ),
    ] = None,
    report: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write the report on the real ECG.")
    ] = Path("htmrs-demo.report.html"),
    force: ForceOption = False,
    json: JsonOption = False,
) -> None:
    """Learn simulated beats, read a simulated printout, and label a real ECG. Needs no data."""
    from htmrs import ecg
    from htmrs.ecg.io.printout import NEEDS_EXTRA, can_read_pages
    from htmrs.evaluation.demo import REAL_ECG, TEST_BEATS, demonstrate, real_ecg
    from htmrs.report.recording import recording_report

    if pictures and pictures.exists() and any(pictures.iterdir()):
        raise ValueError(f"{pictures} is not empty; name a new folder")
    output = Output(report, source_hash("demo"), force)
    with working("Simulating, learning and classifying"):
        shown = demonstrate()
    if pictures:
        shown.write_pictures(pictures)
    with working("Labelling a real ECG"):
        findings = ecg.Findings(ecg.annotate(real_ecg()))
        page = recording_report(findings, "the demo's ECG", credit=REAL_ECG)
        output.write(page.html())
    trip = None
    if can_read_pages():
        from htmrs.evaluation.pages.demo import round_trip

        with working("Printing, photographing and reading a page"):
            trip = round_trip()
    if json:
        speed = {"fit_seconds": shown.fit_seconds, "pictures_a_second": shown.pictures_a_second}
        real = {"real_ecg": findings.summary() | {"credit": REAL_ECG, "report": str(report)}}
        simulated = {"data": "simulated", "accuracy_percent": shown.accuracy_percent}
        return print_json(simulated | speed | real | {"page": trip and trip._asdict()})

    kinds = "normal, LBBB, RBBB and ventricular"
    print(
        f"Learned {len(shown.labels)} pictures of simulated {kinds} beats "
        f"in {shown.fit_seconds:.2f} s."
    )
    print(f"Classified {4 * TEST_BEATS:,} others, at {shown.pictures_a_second:,.0f} a second:\n")
    print_table(
        ["simulated pictures", "accuracy %"],
        ((name, f"{value:.1f}") for name, value in shown.accuracy_percent.items()),
    )
    if pictures:
        print(f"\nWrote the pictures. Next: htmrs train {printable(pictures / 'simulated')}")
    if trip:
        print(
            f"\nPrinted a simulated ECG, photographed it askew, and read {trip.leads} "
            f"leads back:\n{trip.beats} of its {trip.true_beats} beats, at a signal-to-noise "
            f"ratio of {trip.median_db:.0f} dB."
        )
    else:
        print(f"\nNo printout was read, since {NEEDS_EXTRA}")
    print(f"\n{textwrap.fill(REAL_ECG, 100)}\n")
    print_findings(findings)
    print(f"Wrote {printable(report)}")
    print("\nFor a recording of your own, run: htmrs annotate FILE")
    return print("htmrs is research software, not a medical device.")
