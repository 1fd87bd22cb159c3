"""What the text above a table states: its sampling rate, its unit and its channels' names."""

import re
from collections.abc import Iterator

from htmrs.io.channels import millivolts_in
from htmrs.io.sampling import seconds_in

WORD = re.compile(r"[^\W\d_]+")
_NUMBER = r"(?P<whole>\d+)(?:[.,](?P<fraction>\d+))?"
_RATE_WORDS = (
    r"sampl\w{0,20}[ _]?(?:rate|freq)|\bfs\b|(?<![^\n#%])rate\b"
    r"|abtast|messrate|chantillonnage|muestreo|campionamento"
    r"|amostragem|bemonster|próbkowania|дискретизации|サンプ[ルリ]|采样|取樣|採樣|샘플"
)
_RATE = re.compile(
    rf"(?i)(?:{_RATE_WORDS})"
    r"[^\W\d]{0,20}(?:[^\w\n]|[(\[][^\d\n]{1,20}[)\]]|in|is|of|hz){0,30}?"
    rf"{_NUMBER} ?(?P<kilo>k(?=hz|s))?"
)
_PER_SECOND = re.compile(
    rf"(?i)(?<![\d.]){_NUMBER} ?(?P<kilo>k)?(?:samples?(?:/| per )s|sps\b|S/s)"
)
_HERTZ = re.compile(
    rf"(?i)(?<![\d.]){_NUMBER} ?(?P<kilo>k)?(?:hz|her[tc]"
    r"|ヘルツ|赫|헤르츠|гц|герц|هرتز|הרץ|เฮิรตซ์|हर्ट्)"
)
# Frequencies on such lines are no sampling rates. Nor is that of the mains.
_FILTER = re.compile(
    r"(?i)filt|pass|notch|band|cut|[hl]pf?\b|фильтр|フィルタ|滤波|濾波|필터|\d ?[-~] ?\d"
)
_MAINS = (50, 60)
_PERIOD = r"(?P<period>\d*[.,]?\d+(?:e[-+]?\d+)?) ?(?P<unit>[^\W\d]*)"
_PERIODS = [
    re.compile(rf"(?i)(?<![\d.]){_PERIOD} ?(?:/|per) ?sample"),
    re.compile(
        r"(?im)(?:^[^\w\n]*(?:interval|dt|delta[ _]?[tx])"
        r"|(?:sampl|abtast)\w{0,9}[ _]?(?:interval|period))"
        rf"l?(?P<named> ?[(\[]\w+[)\]])?[^\w\n.]{{1,9}}{_PERIOD}"
    ),
]
# Below this, a rate such as 1.000 may be written in groups of digits: no ECG is sampled so slowly.
_FASTEST_KILOHERTZ = 50
_NUMBERED = re.compile(r"(?im)^[^\w\n]*(?:ch(?:annel)?|col(?:umn)?|kanal) ?(\d+)[^\w\n]+(\w.*)$")
_COUNTED = re.compile(r"(?im)^[^\w\n]*(\d+) channels?[^\w\n]*\n")


def stated_rate(text: str, *, is_fast: bool) -> float | None:
    """The rate in Hz that `text` gives as one, or as the time between samples.

    `is_fast` says that the signal has many samples a second, so that 1.000 Hz means a thousand.
    """
    if found := _RATE.search(text) or _PER_SECOND.search(text):
        return _hertz(found, is_fast)
    for period in filter(None, (pattern.search(text) for pattern in _PERIODS)):
        unit = seconds_in(period["unit"] or period.groupdict().get("named") or "")
        if unit and (seconds := float(period["period"].replace(",", ".")) * unit):
            return round(1 / seconds, 6)
    return None


def lone_frequency(text: str) -> float | None:
    """The only frequency in `text` that may be a sampling rate, under a heading in any language."""
    lines = (line for line in text.splitlines() if not _FILTER.search(line))
    found = {_hertz(match, is_fast=True) for line in lines for match in _HERTZ.finditer(line)}
    return rates.pop() if len(rates := found.difference(_MAINS)) == 1 else None


def _hertz(found: re.Match[str], is_fast: bool) -> float:
    whole, fraction, kilo = found["whole"], found["fraction"] or "", found["kilo"]
    rate = float(f"{whole}.{fraction}")
    grouped = len(fraction) == 3 and rate < _FASTEST_KILOHERTZ
    if grouped and not (kilo or is_fast):
        raise ValueError(f"its rate may be {rate:g} Hz or {whole}{fraction}: give it with --fs")
    return round(rate * 1000, 6) if kilo or grouped else rate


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
