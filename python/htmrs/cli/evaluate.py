"""`htmrs evaluate`: one subcommand a protocol."""

import typer

app = typer.Typer(help="Run an evaluation protocol and print its table.", rich_markup_mode=None)
