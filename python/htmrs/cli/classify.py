"""`htmrs classify`, on pictures or on signals."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from htmrs._utils.files import spreadsheet_row
from htmrs.cli import pictures, signals
from htmrs.cli.output import BAD_INPUT, JsonOption, print_error, print_in, print_json, track

if TYPE_CHECKING:
    from htmrs.networks.image.network import Network

# A limit on memory.
_PICTURES_AT_ONCE = 256
_Results = list[dict[str, Any]]


def classify(
    model: pictures.ModelArgument,
    files: Annotated[list[Path], typer.Argument(help="Pictures or signals, or folders of them.")],
    stretches: Annotated[
        bool, typer.Option("--stretches", help="Signals: mark each class along the recording.")
    ] = False,
    fs: signals.RateOption = None,
    channel: signals.ChannelOption = None,
    json: JsonOption = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print the results as CSV.")] = False,
) -> None:
    """Give the class of each picture or signal, or mark stretches along a long recording.

    A file that cannot be read is reported and the rest go on; the exit status is then 2.
    """
    from htmrs._utils import storage
    from htmrs.io.class_folders import PICTURES, SIGNALS
    from htmrs.networks.image.network import Network
    from htmrs.signals import Marker

    if json and csv:
        raise ValueError("give --json or --csv, not both")
    builders: dict[str, Any] = dict.fromkeys(("Network", "ImageClassifier"), Network._from_state)
    loaded = storage.load_as(model, builders | {"SignalClassifier": Marker._from_state})
    if isinstance(loaded, Marker):
        found, results = SIGNALS.find(files), []
        for file in track(found, "Classifying"):
            with _going_on():
                parts: Sequence[Any] = (
                    loaded.stretches(file, fs=fs, channels=channel or ())
                    if stretches
                    else [loaded.classify(file, fs=fs, channels=channel or ())]
                )
                results += [{"file": str(file)} | asdict(part) for part in parts]
        print_table = signals.print_stretches if stretches else signals.print_verdicts
    elif stretches or fs or channel:
        raise ValueError(f"--stretches, --fs and --channel are for signals; {model} takes pictures")
    else:
        found = PICTURES.find(files)
        results, print_table = _assess(loaded, found), pictures.print_verdicts

    if json:
        print_json(results)
    elif results:
        (_print_csv if csv else print_table)(results)
    if {result["file"] for result in results} != set(map(str, found)):
        sys.exit(BAD_INPUT)


def _assess(network: "Network", files: Sequence[Path]) -> _Results:
    from htmrs.networks.image.reading import read_for

    results: _Results = []
    for start in track(range(0, len(files), _PICTURES_AT_ONCE), "Classifying"):
        read = []
        for file in files[start : start + _PICTURES_AT_ONCE]:
            with _going_on():
                read.append((file, read_for(network, file)))
        records = network.assess([picture for _, picture in read]).records() if read else []
        results += [{"file": str(file)} | row for (file, _), row in zip(read, records, strict=True)]
    return results


@contextmanager
def _going_on() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        print_error(error)


def _print_csv(results: Sequence[dict[str, Any]]) -> None:
    """A column for each value, and one for each class's probability."""
    rows = [
        {key: value for key, value in result.items() if key != "probabilities"}
        | {f"p_{label}": share for label, share in result.get("probabilities", {}).items()}
        for result in results
    ]
    print_in("utf-8")
    for row in (list(rows[0]), *(list(row.values()) for row in rows)):
        print(spreadsheet_row(map(_cell, row)), end="")


def _cell(value: object) -> object:
    return round(value, 6) if isinstance(value, float) else value
