"""Where the data sets are: in the user's data folder, or else downloaded from PhysioNet."""

import csv
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import platformdirs

from htmrs._utils.files import StrPath

PHYSIONET = "https://physionet.org/files"

# The annotation files to download, where they are not just .atr. nstdb's noise records have none.
_ANNOTATORS: dict[str, tuple[str, ...]] = {"nstdb": ()}

# The 48 records of the MIT-BIH Arrhythmia Database, as runs of consecutive numbers.
_MITDB_RUNS = [(100, 109), (111, 119), (121, 124), (200, 203), (205, 205), (207, 210), (212, 215)]
_MITDB_RUNS += [(217, 217), (219, 223), (228, 228), (230, 234)]
MITDB_RECORDS = [str(record) for first, last in _MITDB_RUNS for record in range(first, last + 1)]


def local_folder(name: str, data: StrPath | None = None) -> Path | None:
    """The data set `name` in `data` or in `HTMRS_DATA`; None if neither names a folder."""
    named = data or os.environ.get("HTMRS_DATA")
    if not named:
        return None
    root = Path(named).expanduser()
    if not root.is_dir():
        raise ValueError(f"the data folder {root} does not exist")
    if (root / name).is_dir():
        return root / name
    if root.resolve().name == name:
        return root
    raise ValueError(f"the data folder {root} has no subfolder named {name}")


def required_folder(database: str, data: StrPath | None) -> Path:
    """As `local_folder`, for a data set that the user must supply."""
    if (folder := local_folder(database, data)) is None:
        raise ValueError(
            f"{database} is not downloaded by htmrs: put it in FOLDER/{database} and pass "
            "--data FOLDER (or set HTMRS_DATA)"
        )
    return folder


def read_labels(folder: Path, *columns: str) -> list[dict[str, str]]:
    """The rows of a data set's `labels.csv`, which must have these columns."""
    path = folder / "labels.csv"
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, restval=""))
    if not rows or not set(columns) <= rows[0].keys():
        raise ValueError(f"{path} must have rows with the columns {', '.join(columns)}")
    return rows


def physionet_records(
    database: str, records: Iterable[str], data: StrPath | None = None
) -> Iterator[Path]:
    """The path of each record. With no data folder, each is downloaded once into the cache."""
    folder = local_folder(database, data)
    for record in records:
        yield folder / record if folder else _cached(database, record)


def _cached(database: str, record: str) -> Path:
    folder = platformdirs.user_cache_path("htmrs") / database
    if not (folder / f"{record}.hea").exists():
        _download(database, record, folder)
    return folder / record


def _download(database: str, record: str, folder: Path) -> None:
    # Not wfdb.download_records: it asks physionet.org even when a mirror is named, and it needs the
    # package physionet when none is.
    import aiohttp
    import wfdb

    source = f"{os.environ.get('HTMRS_PHYSIONET', PHYSIONET).rstrip('/')}/{database}/1.0.0"
    try:
        signals = wfdb.read_record(f"{source}/{record}", layout="uniform", kind="digital")
        annotations = {
            annotator: wfdb.read_annotations(f"{source}/{record}", annotator=annotator)
            for annotator in _ANNOTATORS.get(database, ("atr",))
        }
    except (OSError, ValueError, aiohttp.ClientError) as error:
        raise ConnectionError(
            f"could not download record {record} from {source}. Connect to the internet and try "
            f"again, or put the database in FOLDER/{database} and pass --data FOLDER (or set "
            "HTMRS_DATA)"
        ) from error
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as partial:
        wfdb.write_record(Path(partial, record), signals)
        for annotator, content in annotations.items():
            wfdb.write_annotations(Path(partial, f"{record}.{annotator}"), content)
        # The header goes last, since it marks the record as whole.
        for file in sorted(Path(partial).iterdir(), key=lambda file: file.suffix == ".hea"):
            file.replace(folder / file.name)
