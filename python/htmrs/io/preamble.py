"""What the text above a table states: its unit and its channels' names."""

import re
from collections.abc import Iterator

from htmrs.io.channels import millivolts_in

WORD = re.compile(r"[^\W\d_]+")
_NUMBERED = re.compile(r"(?im)^[^\w\n]*(?:ch(?:annel)?|col(?:umn)?|kanal) ?(\d+)[^\w\n]+(\w.*)$")
_COUNTED = re.compile(r"(?im)^[^\w\n]*(\d+) channels?[^\w\n]*\n")


def stated_unit(text: str) -> str:
    # After a number, as in `10 mm/mV`, a unit is that of a setting.
    words = WORD.findall(re.sub(r"\d[\d.]* ?[^\s,;|]*", " ", text))
    return next((word for word in words if len(word) > 1 and millivolts_in(word)), "")


def lists(text: str, separator: str) -> Iterator[list[str]]:
    """Each list in `text` that could have an item for each channel, such as its name or unit."""
    # A line for each channel's name, and one for its unit, below their count.
    if counted := _COUNTED.search(text):
        lines = [line.strip("\t,; ") for line in text[counted.end() :].split("\n")]
        yield from (lines[first : 2 * int(counted[1]) : 2] for first in (0, 1))
    yield [name for _, name in sorted(_NUMBERED.findall(text), key=lambda item: float(item[0]))]
    for line in text.split("\n"):
        # Lists in brackets, as in JSON, and then the line's cells after their heading.
        for items in re.findall(r"\[([^\[\]]*)\]", line):
            yield [item.strip("\"' ") for item in items.split(",")]
        if heading := re.match(rf"[^\w\n]*\w[^:={separator}]*[:={separator}]", line):
            items = line[heading.end() :].strip()
            cells = items.split(separator if separator in items and "," not in items else ",")
            yield [cell.strip("\"' ") for cell in cells if cell.strip()]
