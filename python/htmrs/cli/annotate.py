"""`htmrs annotate`: label every beat of a recording, or of a folder of them."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from htmrs.cli.output import (
    BAD_INPUT,
    ForceOption,
    JsonOption,
    SchedulerOption,
    print_error,
    print_json,
    print_table,
    printable,
    track,
)

if TYPE_CHECKING:
    from htmrs.batch import Summary
    from htmrs.ecg.recording import Recording
    from htmrs.ecg.rhythm.findings import Findings

RateOption = Annotated[
    float | None, typer.Option(metavar="HZ", help="The sampling rate of a file that gives none.")
]
IgnoreTimesOption = Annotated[
    bool, typer.Option("--ignore-times", help="Use --fs whatever a text file's times show.")
]
LeadOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Use this lead, not every ECG lead. May be repeated."),
]
LayoutOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="A printout's layout, if it is not clear: 3x4, 6x2, 12x1 or single."
    ),
]
SpeedOption = Annotated[
    float | None,
    typer.Option(metavar="MM/S", help="A printout's speed.", show_default="25, or by its pulse"),
]
BeatsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Label these beats: WFDB annotations, or a table."),
]
ModelOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A model from htmrs train or htmrs review.")
]


def annotate(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="An ECG: WFDB, EDF, CSV, DICOM, a printout and more. Or a folder."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            "--out",
            metavar="FOLDER",
            help="Where to write.",
            show_default="this folder; for a folder, NAME-results",
        ),
    ] = None,
    fs: RateOption = None,
    ignore_times: IgnoreTimesOption = False,
    lead: LeadOption = None,
    layout: LayoutOption = None,
    speed: SpeedOption = None,
    beats: BeatsOption = None,
    model: ModelOption = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The report's title. Default: NAME.")
    ] = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Also write NAME.report.pdf.")] = False,
    date: Annotated[
        bool, typer.Option("--date", help="Show the recording's date in the report.")
    ] = False,
    processes: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Label at most this many of a folder's recordings at once.",
            show_default="one a core",
        ),
    ] = None,
    scheduler: SchedulerOption = None,
    force: ForceOption = False,
    json: JsonOption = False,
) -> None:
    """Find and label every beat of an ECG recording, or of all in a folder.

    Writes NAME.beats and NAME.rhythms (WFDB annotations), NAME.beats.csv and NAME.report.html, and
    for a folder summary.csv. Run on a folder again, it does only what is missing or out of date.
    The signal of a printout is kept too, as the WFDB record NAME_traced.
    """
    from htmrs import batch, ecg
    from htmrs.batch.results import Destination, annotate_file
    from htmrs.ecg.io.reading import locate

    source, chosen = locate(file), ecg.BeatModel.load(model) if model else None
    if source.is_dir():
        if beats or title:
            raise ValueError("--beats and --title are for one recording, not for a folder")
        summary = batch.annotate_folder(
            source,
            output,
            model=chosen,
            fs=fs,
            leads=lead or (),
            ignore_times=ignore_times,
            layout=layout,
            speed=speed,
            processes=processes,
            scheduler=scheduler,
            force=force,
            pdf=pdf,
            date=date,
            progress=track,
        )
        return _print_summary(summary, json)
    if scheduler is not None:
        raise ValueError(f"--scheduler is for a folder, and {file} is none")

    destination = Destination((output or Path()).expanduser(), source.stem, source, force, pdf)
    destination.check([path for path in (source, beats, model) if path])
    labelled, written = annotate_file(
        file,
        destination,
        chosen,
        fs=fs,
        leads=lead or (),
        ignore_times=ignore_times,
        layout=layout,
        speed=speed,
        beats=beats,
        title=title,
        date=date,
        progress=track,
    )
    files = {kind: str(path) for kind, path in written.items()}
    if json:
        return print_json(labelled.summary() | {"files": files})
    print_findings(labelled.findings, date)
    print_reading(labelled.recording)
    print(f"Model: {labelled.findings.annotation.model}")
    return print("Wrote", printable(", ".join(files.values())))


def _print_summary(summary: "Summary", json: bool) -> None:
    from htmrs.ecg.annotation import ModelIdentity
    from htmrs.ecg.rhythm.findings import clock_time

    for entry in summary.failed:
        print_error(ValueError(f"{entry.file}: {entry.error}"))
    if json:
        print_json(asdict(summary) | {"table": str(summary.table)})
    else:
        found = [entry.findings for entry in summary.entries if entry.findings]
        earlier = sum(entry.resumed for entry in summary.entries)
        print(
            f"Labelled {len(found):,} of {len(summary.entries):,} recordings"
            + (f", {earlier:,} of them in an earlier run." if earlier else ".")
        )
        if found:
            counts = {k: sum(figures["counts"][k] for figures in found) for k in found[0]["counts"]}
            duration = clock_time(sum(figures["duration_s"] for figures in found))
            print(f"{sum(counts.values()):,} beats in {duration}")
            _print_counts(counts)
            for model in sorted({str(ModelIdentity(**figures["model"])) for figures in found}):
                print(f"Model: {model}")
        if noted := [entry for entry in summary.entries if entry.findings.get("notes")]:
            first = f"{noted[0].file}: {noted[0].findings['notes'][0]}"
            print(f"Recordings with notes: {len(noted):,}, such as {printable(first)}")
        if others := summary.passed_over:
            print(f"Files passed over: {len(others):,}, such as {printable(others[0])}")
        print(f"Wrote {printable(summary.table)}")
    if summary.failed:
        raise typer.Exit(BAD_INPUT)


def print_reading(recording: "Recording") -> None:
    """Which channels were used and which were not, and the notes on the file."""
    used = recording.channels_used or recording.leads or ["its only lead"]
    print(printable(f"Used: {', '.join(used)}, at {recording.fs:g} Hz"))
    by_reason = defaultdict[str, list[str]](list)
    for channel, reason in recording.channels_left_out.items():
        by_reason[reason].append(channel)
    for reason, channels in by_reason.items():
        each = ", each of which" if len(channels) > 1 else ", which"
        print(printable(f"Left out: {', '.join(channels)}{each} {reason}"))
    for note in recording.notes:
        print(printable(f"Note: {note}"))


def _print_counts(counts: dict[str, int]) -> None:
    total = sum(counts.values())
    rows = [(label, count, f"{count / max(total, 1):.1%}") for label, count in counts.items()]
    print_table(["Label", "Beats", "Share"], rows)


def print_findings(findings: "Findings", date: bool = False) -> None:
    """The report's sentences, of which the dangerous come first, and then the counts."""
    from htmrs.ecg.rhythm.findings import clock_time
    from htmrs.report.holter.statements import NOT_LOOKED_FOR, statements
    from htmrs.report.holter.wording import Clock, counted, length

    beats = findings.annotation
    for statement in statements(findings, Clock.of(beats.recording, dated=date)):
        print("! " * (statement.tone == "danger") + printable(statement.text))
    print(NOT_LOOKED_FOR)
    lost = findings.unreadable.seconds.sum()
    share = f"of which {length(lost)} is unreadable" if lost else "all of it readable"
    print(f"\n{counted(len(beats), 'beat')} in {clock_time(findings.duration)}, {share}")
    _print_counts(beats.counts)
