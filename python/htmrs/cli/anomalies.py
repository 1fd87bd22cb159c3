"""`htmrs anomalies`."""

from pathlib import Path
from typing import Annotated

import typer

from htmrs._utils.files import check_targets
from htmrs._utils.receipts import Output, source_hash
from htmrs.cli.output import (
    ForceOption,
    JsonOption,
    print_json,
    print_table,
    printable,
    track,
    working,
)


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
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=TEXT", help="Use only these rows, as in host=web1."),
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark: . or ,")
    ] = None,
    force: ForceOption = False,
    json: JsonOption = False,
) -> None:
    """Find the unusual rows in a stream of numbers, scoring each from the rows before it."""
    from htmrs import series
    from htmrs.series import monitoring

    if not 0 < threshold <= 1:
        raise ValueError(f"the threshold must be above 0 and at most 1, got {threshold}")
    check_targets([path for path in (output, plot, state) if path], [file])
    if plot:
        from htmrs.report import anomalies as report

        if (kind := plot.suffix.lower()[1:]) not in report.FORMATS:
            raise ValueError(f"a plot's name must end in .png, .svg or .pdf, got {plot}")
    conditions = dict(map(_condition, where or ()))
    source = source_hash("anomalies", file)
    table, picture = (Output(path, source, force) if path else None for path in (output, plot))
    monitor = monitoring.Monitor.open(state, minimum, maximum)
    start = monitor.position
    with working("Reading"):
        whole = series.read(
            file, time=time, value=value, where=conditions, day_first=day_first, decimal=decimal
        )
    scored = monitor.score(whole, track)
    rows, skipped, detector = len(scored.scores), scored.skipped, monitor.detector

    # With nothing new to show, what an earlier run wrote still holds.
    if table and (rows or not table.is_ours):
        monitoring.write_scores(table, scored, state, start)
    if picture and (rows or not picture.is_ours):
        picture.write(report.plot(scored, threshold, printable(file.name), kind))
    # Last, so that a run that fails can be repeated.
    if state:
        monitor.save(state)

    found = scored.table(threshold)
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


def _condition(option: str) -> tuple[str, str]:
    column, equals, text = option.partition("=")
    if not equals:
        raise ValueError(f"--where takes COLUMN=TEXT, as in host=web1, got {option!r}")
    return column.strip(), text.strip()
