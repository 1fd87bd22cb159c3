"""`htmrs annotate`: label every beat of a recording."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from htmrs.cli.output import JsonOption, print_json, print_table, printable, track, working

if TYPE_CHECKING:
    from htmrs.ecg.findings import Findings

FileArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="A WFDB record, or EDF, BDF, CSV or text.")
]
OutputOption = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        "--out",
        metavar="FOLDER",
        help="Where to write.",
        show_default="this folder",
    ),
]
RateOption = Annotated[
    float | None, typer.Option(metavar="HZ", help="The sampling rate of a text file.")
]
LeadOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Use this lead, not every ECG lead. May be repeated."),
]
BeatsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Label these beats: WFDB annotations, or a table."),
]
ModelOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A model from htmrs train or htmrs review.")
]


def annotate(
    file: FileArgument,
    output: OutputOption = Path(),
    fs: RateOption = None,
    lead: LeadOption = None,
    beats: BeatsOption = None,
    model: ModelOption = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The report's title. Default: NAME.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Find and label every beat of an ECG recording.

    Writes NAME.beats (WFDB annotations), NAME.beats.csv and NAME.report.html.
    """
    from htmrs import ecg
    from htmrs.ecg import writing
    from htmrs.ecg.findings import Findings
    from htmrs.ecg.reference import read_positions
    from htmrs.files import write_atomically

    with working("Reading"):
        recording = ecg.read(file, fs=fs, leads=lead or ())
    outputs = writing.Outputs.of(file, output, [path for path in (beats, model) if path])
    result = ecg.annotate(
        recording,
        ecg.BeatModel.load(model) if model else None,
        read_positions(beats, recording.fs) if beats else None,
        progress=track,
    )
    if not len(result):
        cause = "it marks no beats" if beats else "found no ECG, only noise, gaps or a flat line"
        raise ValueError(f"{beats or file}: {cause}")

    with working("Writing"):
        findings = Findings(result, recording.duration)
        outputs.table.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(outputs.table, writing.as_csv(result))
        write_atomically(outputs.annotations, writing.as_wfdb(result))
        # Importing matplotlib only now keeps the peak of memory lower.
        from htmrs.report.recording import recording_report

        page = recording_report(recording, findings, title or outputs.annotations.stem)
        write_atomically(outputs.report, page.encode())

    files = {kind: str(path) for kind, path in vars(outputs).items()}
    if json:
        print_json({**findings.summary(), "leads": recording.leads, "files": files})
    else:
        print_findings(findings)
        print("Wrote", printable(", ".join(files.values())))


def print_findings(findings: "Findings") -> None:
    from htmrs.ecg.findings import clock_time

    total, rate = len(findings.annotation), findings.mean_rate
    pace = "" if rate is None else f", {rate:.0f} a minute"
    print(f"{total:,} beats in {clock_time(findings.duration)}{pace}")
    counts = findings.annotation.counts.items()
    print_table(["Label", "Beats", "Share"], [(k, n, f"{n / total:.1%}") for k, n in counts])
    lost = clock_time(findings.unreadable.seconds.sum())
    print(f"Pauses: {len(findings.pauses)}. Unreadable: {lost}.")
