"""The `htmrs` command. Commands import what they need when they run, so `--help` is quick."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

import htmrs
from htmrs.cli.output import BAD_INPUT, print_error, print_in

# Each command's module, in the order of the help.
_COMMANDS = {
    "demo": "demo",
    "annotate": "annotate",
    "review": "review",
    "train": "train",
    "classify": "classify",
    "inspect": "pictures",
    "anomalies": "anomalies",
    "evaluate": "evaluate",
}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def build_app(wanted: str = "") -> typer.Typer:
    """With every command or, since building them takes time, only the one that is `wanted`."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(overview)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        module = import_module(f"{__name__}.{_COMMANDS[name]}")
        if name == "evaluate":
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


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
    if arguments is None:
        # The process is ours. Searching its modules for garbage, as they load and again at its
        # exit, would take a tenth of a short command's time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    print_in()
    app = build_app(*(sys.argv[1:] if arguments is None else arguments)[:1])
    try:
        sys.exit(app(arguments, prog_name="htmrs", standalone_mode=False))
    except (typer.TyperException, ValueError, OSError, MemoryError) as error:
        print_error(error)
        sys.exit(BAD_INPUT)
