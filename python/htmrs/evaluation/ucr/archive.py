"""Sets of the UCR archive, each with its own split."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.evaluation.datasets import required_folder

CREDIT = "Data: the UCR archive (Dau et al. 2018) and each set's donors, for research use"


@dataclass(frozen=True)
class Split:
    X_train: NDArray[Any]
    y_train: NDArray[Any]
    X_test: NDArray[Any]
    y_test: NDArray[Any]


def files(data: StrPath | None = None) -> dict[str, Path]:
    """Each set in the folder `ucr`: NAME.npz, or NAME/NAME_TRAIN.tsv as the archive has it."""
    folder = required_folder("ucr", data)
    found = {file.parent.name: file for file in folder.glob("*/[!.]*_TRAIN.tsv")}
    found |= {file.stem: file for file in folder.glob("[!.]*.npz")}
    if not found:
        raise ValueError(f"{folder} has no NAME.npz and no NAME/NAME_TRAIN.tsv")
    return dict(sorted(found.items()))


def read(file: Path) -> Split:
    try:
        if file.suffix == ".npz":
            with np.load(file) as arrays:
                return Split(*(arrays[name] for name in ("X_train", "y_train", "X_test", "y_test")))
        parts = file, file.with_name(file.name.replace("_TRAIN", "_TEST"))
        train, test = (np.loadtxt(part, ndmin=2) for part in parts)
        return Split(train[:, 1:], train[:, 0], test[:, 1:], test[:, 0])
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise ValueError(f"{file} is not a set of the UCR archive: {error}") from error


def minirocket(data: StrPath | None = None) -> dict[str, float]:
    """The accuracy of aeon's MiniRocket on each set, in percent, if minirocket.csv has it."""
    file = required_folder("ucr", data) / "minirocket.csv"
    if not file.exists():
        return {}
    table = pd.read_csv(file, usecols=["set", "accuracy"], dtype={"set": str, "accuracy": float})
    return dict(zip(table["set"], 100 * table["accuracy"], strict=True))
