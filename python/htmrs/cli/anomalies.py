"""`htmrs anomalies`."""

from pathlib import Path
from typing import Annotated

import typer

from htmrs._utils.files import check_targets, write_atomically
from htmrs.cli.output import JsonOption, print_json, print_table, printable, track, working


def _file(help: str, *names: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*names, metavar="FILE", help=help)
    return option


def anomalies(
    file: Annotated[Path, typer.Argument(help="A CSV file of timestamps and values.")],
    output: Annotated[
        Path | None, _file("Write every row's score as CSV.", "--output", "-o")
    ] = None,
    plot: Annotated[Path | None, _file("Draw the stream: .png, .svg or .pdf.")] = None,
    state: Annotated[
        Path | None, _file("Resume from this file if it exists, and save to it.")
    ] = None,
    minimum: Annotated[
        float | None, typer.Option("--min", help="The lowest value to expect.")
    ] = None,
    maximum: Annotated[
        float | None, typer.Option("--max", help="The highest value to expect.")
    ] = None,
    threshold: Annotated[float, typer.Option(help="Report scores from this one up.")] = 0.5,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The timestamps' name or number.")
    ] = None,
    value: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The values' name or number.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark: . or ,")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Find the unusual rows in a stream of numbers, scoring each from the rows before it."""
    import numpy as np

    from htmrs import series
    from htmrs.series import monitoring

    if not 0 < threshold <= 1:
        raise ValueError(f"the threshold must be above 0 and at most 1, got {threshold}")
    check_targets([path for path in (output, plot, state) if path], [file])
    check_targets([output] if output else [], suffixes=[".csv"])
    if plot:
        from htmrs.report import anomalies as report

        if (kind := plot.suffix.lower()[1:]) not in report.FORMATS:
            raise ValueError(f"a plot's name must end in .png, .svg or .pdf, got {plot}")
    detector = monitoring.open_detector(state, minimum, maximum)
    with working("Reading"):
        whole = series.read(file, time=time, value=value, day_first=day_first, decimal=decimal)
    stream = monitoring.unseen(whole, detector)
    chunks = track(list(monitoring.chunks(stream)), "Scoring")
    scores = [detector.run(chunk.timestamps, chunk.values) for chunk in chunks]
    scored = monitoring.Scored(stream, np.concatenate([[], *scores]))

    if output:
        write_atomically(output, scored.table().to_csv(index=False).encode())
    if plot:
        write_atomically(plot, report.plot(scored, threshold, printable(file.name), kind))
    # Last, so that a run that fails can be repeated.
    if state:
        detector.save(state)

    found = scored.table(threshold)
    rows, skipped = len(stream.values), len(whole.values) - len(stream.values)
    if json:
        summary = {"rows": rows, "already_seen": skipped, "threshold": threshold}
        listed = {"anomalies": found.to_dict("records"), "scores": scored.scores.tolist()}
        return print_json(summary | listed)
    if len(found):
        print_table(list(found), ((at, f"{v:.10g}", f"{s:.2f}") for at, v, s in found.to_numpy()))
    notes = [f"{len(found)} of {rows:,} rows scored {threshold:g} or more."]
    if skipped:
        notes.append(f"Skipped {skipped:,} that were scored before.")
    if detector.warming_up:
        notes.append(f"The first {detector.settings['alarm']['warm_up']} only teach the detector.")
    return print(*notes)
