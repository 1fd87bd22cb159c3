"""`htmrs evaluate`. Each subject has a file of protocols here, and a line in `SUBJECTS`."""

from importlib import import_module

from htmrs.cli.evaluate.command import app

__all__ = ["app"]

# In the order of the help.
SUBJECTS = (
    "pictures",
    "beats",
    "atrial",
    "arrests",
    "conduction",
    "pages",
    "review",
    "ucr",
    "eeg",
    "motion",
    "streams",
)

for subject in SUBJECTS:
    import_module(f"{__name__}.{subject}")
