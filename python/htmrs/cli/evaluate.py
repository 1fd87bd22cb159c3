"""`htmrs evaluate`: what its subcommands share, and those on pictures.

A protocol's command is this, and a line in `cli/__init__.py`:

    def eeg(
        data: DataOption = None,
        scheduler: SchedulerOption = None,
        report: ReportOption = None,
        json: JsonOption = False,
    ) -> None:
        \"\"\"Its line in the help.\"\"\"
        from htmrs.evaluation import eeg

        show(eeg.evaluate(data, Jobs(track, scheduler)), report, json)

For figures, give `show` a generator of exhibits as well. It runs only if a report is wanted.
"""

import sys
import textwrap
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from htmrs._utils.files import check_page, write_atomically
from htmrs.cli.output import JsonOption, SchedulerOption, print_json, print_table, printable, track
from htmrs.evaluation.result import Result
from htmrs.jobs import Jobs

if TYPE_CHECKING:
    from htmrs.baselines.catalogue import Subject
    from htmrs.ecg import Beats
    from htmrs.evaluation.page import Exhibit
    from htmrs.evaluation.rivals import Rival

app = typer.Typer(help="Run an evaluation protocol and print its table.", rich_markup_mode=None)


def _checked_page(report: Path | None) -> Path | None:
    check_page(report)
    return report


DataOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The folder of data sets. Default: HTMRS_DATA."),
]
ReportOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Also write the results as an HTML page.", callback=_checked_page
    ),
]
DrawsOption = Annotated[
    int, typer.Option(min=1, max=1000, help="How many random draws to average.")
]
FirstDrawOption = Annotated[
    int, typer.Option(min=0, help="The first draw. Tune on draws from 8 up.")
]
ModelOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="Set HTM beside this neural network, with the costs of each. Repeat it for several, "
        "or give all, or htm for HTM alone.",
    ),
]
ScheduleOption = Annotated[
    Literal["one-cycle", "restarts", "both"] | None,
    typer.Option(
        help="How --model trains: AdamW in one cycle, or SGD with warm restarts.",
        show_default="one-cycle",
    ),
]


def rivals(
    models: list[str] | None, schedule: str | None, protocol: str, subject: "Subject"
) -> list["Rival"] | None:
    """The networks that --model names, or None without that option."""
    if not models:
        if schedule:
            raise ValueError("--schedule is for neural networks; name one with --model")
        return None
    from htmrs.evaluation.rivals import chosen

    return chosen(models, schedule, protocol, subject)


def show(
    result: Result, report: Path | None, json: bool, figures: Iterable["Exhibit"] = ()
) -> None:
    """Print a protocol's result, and write its report if one is wanted."""
    if json:
        print_json(result.as_json())
    else:
        print(textwrap.fill(printable(result.method), 100))
        for title, cells in result.tables.items():
            print(f"\n{printable(title)}")
            print_table(*cells)
        if result.credit:
            print(f"\n{textwrap.fill(result.credit, 100)}")
    if report:
        from htmrs.evaluation.page import evaluation_page

        write_atomically(report, evaluation_page(result, figures).encode())
        print(f"Wrote {printable(report)}", file=sys.stderr)


def _picture_protocol(name: str, module: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        data: DataOption = None,
        draws: DrawsOption = 8,
        first_draw: FirstDrawOption = 0,
        model: ModelOption = None,
        schedule: ScheduleOption = None,
        scheduler: SchedulerOption = None,
        report: ReportOption = None,
        json: JsonOption = False,
    ) -> None:
        from htmrs.evaluation.pictures.protocol import load_beats

        networks, jobs = rivals(model, schedule, name, "pictures"), Jobs(track, scheduler)
        beats, chosen = load_beats(data, track), range(first_draw, first_draw + draws)
        if networks is None:
            _show_pictures(module, beats, chosen, jobs, report, json)
        else:
            from htmrs.evaluation.pictures.rivals import compare

            show(compare(name, beats, networks, chosen, jobs), report, json)


def learning_curve(
    data: DataOption = None,
    draws: DrawsOption = 8,
    first_draw: FirstDrawOption = 0,
    scheduler: SchedulerOption = None,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Accuracy against training pictures and sweeps."""
    from htmrs.evaluation.pictures.protocol import load_beats

    jobs, chosen = Jobs(track, scheduler), range(first_draw, first_draw + draws)
    _show_pictures("learning_curve", load_beats(data, track), chosen, jobs, report, json)


def _show_pictures(
    module: str, beats: "Beats", draws: range, jobs: Jobs, report: Path | None, json: bool
) -> None:
    from htmrs.evaluation.pictures.plots import exhibits

    evaluation = import_module(f"htmrs.evaluation.pictures.{module}").evaluate(beats, draws, jobs)
    show(evaluation.result(), report, json, exhibits(evaluation))


_picture_protocol("pictures", "protocol", "Classify pictures of MIT-BIH beats: normal, LBBB, RBBB.")
_picture_protocol("damage", "damaged", "Classify those pictures under noise and with parts hidden.")
app.command()(learning_curve)
