"""`python -m htmrs` is the `htmrs` command."""

from htmrs.cli import main

main()
