"""The `htmrs` command. Commands import what they need when they run, so `--help` is quick."""

import sys
from typing import Annotated

import typer

import htmrs
from htmrs.cli import (
    annotate,
    anomalies,
    classify,
    demo,
    evaluate,
    pictures,
    review,
    train,
)
from htmrs.cli.output import BAD_INPUT, print_error, print_in

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    demo.demo,
    annotate.annotate,
    review.review,
    train.train,
    classify.classify,
    pictures.inspect,
    anomalies.anomalies,
):
    app.command()(command)
app.add_typer(evaluate.app, name="evaluate")


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Hierarchical Temporal Memory for ECG beats. Research software, not a medical device."""
    if version:
        print(htmrs.__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Bad input ends it with one plain line and exit status 2."""
    print_in()
    try:
        sys.exit(app(arguments, prog_name="htmrs", standalone_mode=False))
    except (typer.TyperException, ValueError, OSError, MemoryError) as error:
        print_error(error)
        sys.exit(BAD_INPUT)
