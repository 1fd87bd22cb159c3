"""Scoring a file's rows, from the start or from where an earlier run stopped."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs._utils import checks, storage
from htmrs._utils.progress import Progress, quietly
from htmrs._utils.receipts import Output, source_hash
from htmrs.cortical import AnomalyDetector, clock
from htmrs.series.reading import Series

# The rows in a step of the progress bar. Scores do not depend on it.
_CHUNK = 10_000
_KIND = "cortical.AnomalyDetector"
# So many rows tell one table from another.
_TELLING = 10


@dataclass(frozen=True)
class Scored:
    """A stream and the score of each row, from 0 to 1."""

    series: Series
    scores: NDArray[np.float64]
    skipped: int = 0
    """How many rows of the table come before these, and were scored in an earlier run."""

    def table(self, least: float = 0) -> pd.DataFrame:
        """The rows that score at least `least`: a timestamp or a number, the value, the score."""
        rows, times = np.flatnonzero(self.scores >= least), self.series.timestamps
        place = (
            {"row": self.skipped + rows + 1}
            if times is None
            else {"timestamp": _written(times[rows])}
        )
        return pd.DataFrame(
            {**place, "value": self.series.values[rows], "score": self.scores[rows]}
        )


def _written(times: NDArray[np.datetime64]) -> NDArray[np.str_]:
    whole = np.isnat(times) | (times == times.astype("datetime64[s]"))
    text = np.datetime_as_string(times, "s" if whole.all() else "us")
    return np.strings.replace(np.strings.replace(text, "NaT", ""), "T", " ") if len(text) else text


@dataclass
class Monitor:
    """A detector, and a note of the last table that it read, so that no row is learned twice."""

    detector: AnomalyDetector
    last_table: tuple[int, str] | None = None
    """How many rows that had, and their hash."""

    @classmethod
    def open(cls, state: Path | None, minimum: float | None, maximum: float | None) -> Self:
        """The one that is saved in `state` or, if there is no such file, a new one."""
        if state is None or not state.exists():
            return cls(AnomalyDetector(minimum, maximum))
        monitor = storage.load_as(state, {_KIND: cls._from_state})
        for name, given in (("minimum", minimum), ("maximum", maximum)):
            if given is not None and given != (saved := monitor.detector.settings[name]):
                raise ValueError(f"{state} was started with the {name} {saved}, not {given}")
        return monitor

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        table = state.settings.pop("last_table", None)
        last_table = (checks.whole(table[0], "rows", least=0), str(table[1])) if table else None
        return cls(AnomalyDetector._from_state(state), last_table)

    def _state(self) -> storage.State:
        settings, arrays = self.detector._contents()
        return storage.State(settings | {"last_table": self.last_table}, arrays)

    def save(self, state: Path) -> None:
        """Write a file that `htmrs.load` opens as the detector."""
        storage.save(state, _KIND, self._state())

    @property
    def position(self) -> str:
        """A hash of all that has been learned."""
        return storage.checksum(_KIND, self._state())

    def score(self, table: Series, progress: Progress = quietly) -> Scored:
        """Score and learn the rows of `table`, but for those that it held when it was last read."""
        skipped = self._seen(table)
        new = table[skipped:]
        chunks = [new[start : start + _CHUNK] for start in range(0, len(new.values), _CHUNK)]
        scores = [self.detector.run(c.timestamps, c.values) for c in progress(chunks, "Scoring")]
        self.last_table = len(table.values), _hash(table)
        return Scored(new, np.concatenate([[], *scores]), skipped)

    def _seen(self, table: Series) -> int:
        if self.last_table and _hash(table[: self.last_table[0]]) == self.last_table[1]:
            return self.last_table[0]
        # A table may also have lost rows at its start, as a log that is trimmed does.
        if table.timestamps is None:
            return 0
        seconds, history = clock.all_seconds(table.timestamps), self.detector._contents()[1]
        times, values = (history[name][-_TELLING:] for name in ("seconds", "values"))
        rows = np.flatnonzero(np.isin(seconds, times))
        if not len(rows) or not seconds[0] < times[-1]:
            return 0
        same = (seconds[rows, None] == times) & (table.values[rows, None] == values)
        if len(last := rows[same[:, -1]]):
            return int(last[-1]) + 1
        # The last rows were revised since, or were only half written.
        return int(rows[-1]) + 1 if 2 * same.any(axis=1).sum() > len(rows) else 0


def _hash(series: Series) -> str:
    if series.timestamps is None and len(series.values) > _TELLING:
        # The last row of a live log may be half written.
        series = series[:-1]
    times = b"" if series.timestamps is None else series.timestamps.tobytes()
    # NaN has many bit patterns, and no value is infinite.
    return hashlib.sha256(times + np.fmin(series.values, np.inf).tobytes()).hexdigest()


def write_scores(output: Output, scored: Scored, state: Path | None, start: str) -> None:
    """Write every row's score as CSV. A run that resumes from a `state` adds to its earlier rows.

    `start` is the `Monitor.position` at which the run began.
    """
    header, end, rows = scored.table().to_csv(index=False).encode().partition(b"\n")
    earlier, note, stream = header + end, output.receipt.note, state and source_hash("state", state)
    if state and state.exists() and output.is_ours and note.get("state") == stream:
        # If the last run failed before it saved its state, the rows that it added come again.
        earlier = output.path.read_bytes()[: note["length"] if note["start"] == start else None]
    output.write(earlier + rows, {"state": stream, "start": start, "length": len(earlier)})
