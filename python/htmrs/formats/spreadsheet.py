"""Users' text in a table that a spreadsheet may open."""

import csv
import io


def as_cell(text: str) -> str:
    """`text` as one CSV cell that a spreadsheet will not run as a formula."""
    cell = io.StringIO()
    csv.writer(cell).writerow([f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text])
    return cell.getvalue().removesuffix("\r\n")
