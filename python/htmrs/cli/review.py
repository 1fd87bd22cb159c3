"""`htmrs review`: correct a recording's labels in the browser."""

from pathlib import Path
from typing import Annotated

import typer

from htmrs.cli.annotate import (
    BeatsOption,
    IgnoreTimesOption,
    LayoutOption,
    LeadOption,
    ModelOption,
    RateOption,
    SpeedOption,
    print_reading,
)
from htmrs.cli.output import printable, track


def review(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="An ECG: WFDB, EDF, CSV, DICOM, a printout and more."),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", "--out", metavar="FOLDER", help="Where to write.", show_default="here"
        ),
    ] = Path(),
    fs: RateOption = None,
    ignore_times: IgnoreTimesOption = False,
    lead: LeadOption = None,
    layout: LayoutOption = None,
    speed: SpeedOption = None,
    beats: BeatsOption = None,
    model: ModelOption = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Listen on this port.", show_default="any")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Label a few beats in the browser, and the others follow.

    Keeps each correction in NAME.review, and resumes from it. The page exports NAME.reviewed (WFDB
    annotations), NAME.reviewed.rhythms, NAME.reviewed.csv, NAME.reviewed.html and the adapted
    model, NAME.reviewed.htmrs.
    """
    from htmrs.ecg.review.folder import ReviewFolder
    from htmrs.server.app import Server, listen

    with listen(port) as listener:
        folder = ReviewFolder(
            file,
            output,
            fs=fs,
            leads=lead or (),
            ignore_times=ignore_times,
            layout=layout,
            speed=speed,
            beats=beats,
            model=model,
            progress=track,
        )
        print_reading(folder.review.recording)
        server, journal = Server(folder, listener), printable(folder.journal.path)
        print(f"{len(folder.review.annotation):,} beats. Corrections are kept in {journal}")
        if earlier := folder.review.corrections:
            print(f"Resuming after {earlier:,} correction{'s' * (earlier > 1)}.")
        print(f"Open {server.url}\nPress Ctrl-C to stop.", flush=True)
        server.run(browser)
