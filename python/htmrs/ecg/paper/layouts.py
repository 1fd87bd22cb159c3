"""Where an electrocardiograph puts each lead on the page."""

from typing import NamedTuple

LEADS = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
CHEST = LEADS[6:]
SPEED, GAIN, SECONDS = 25.0, 10.0, 10.0
"""The standard page: mm a second, mm a millivolt, and the seconds in a row."""


class Layout(NamedTuple):
    """A table of leads, filled column by column. Any rows below it are rhythm strips."""

    name: str
    rows: int
    columns: int

    def lead(self, row: int, column: int) -> str:
        return LEADS[column * self.rows + row]


TABLES = (Layout("3x4", 3, 4), Layout("6x2", 6, 2), Layout("12x1", 12, 1))
SINGLE = Layout("single", 1, 1)
"""One lead, which goes on from each row to the next, as a watch prints it."""
LAYOUTS = {layout.name: layout for layout in (*TABLES, SINGLE)}


def layout_named(name: str) -> Layout:
    if (
        layout := LAYOUTS.get(name.strip().lower().replace("\N{MULTIPLICATION SIGN}", "x"))
    ) is None:
        raise ValueError(f"the layout must be one of {', '.join(LAYOUTS)}, got {name!r}")
    return layout
