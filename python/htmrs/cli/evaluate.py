"""`htmrs evaluate`: one subcommand a protocol."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Run an evaluation protocol and print its table.", rich_markup_mode=None)

DataOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The folder of data sets. Default: HTMRS_DATA."),
]
