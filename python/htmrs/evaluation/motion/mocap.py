"""The CMU motion-capture trials: joint angles, 120 frames a second."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.evaluation.datasets import local_folder, read_labels

# The rate at which CMU captured the trials.
FRAMES_A_SECOND = 120
CREDIT = (
    "Data: the CMU Graphics Lab Motion Capture Database (mocap.cs.cmu.edu), made with funding from "
    "NSF EIA-0196217. Activities are model-labelled from its descriptions."
)


@dataclass(frozen=True)
class Trial:
    """One recording, with a row of joint angles in degrees for each frame."""

    name: str
    subject: str
    activity: str
    angles: NDArray[np.float32]


def load(data: StrPath | None = None) -> list[Trial]:
    """The trials that `cmu-mocap/labels.csv` in the data folder lists."""
    if (folder := local_folder("cmu-mocap", data)) is None:
        raise ValueError(
            "put .amc trials from mocap.cs.cmu.edu in FOLDER/cmu-mocap, list each one's file, "
            "subject and label in labels.csv there, and pass --data FOLDER (or set HTMRS_DATA)"
        )
    rows = read_labels(folder, "file", "subject", "label")
    return [
        Trial(row["file"], row["subject"], row["label"], read_angles(folder / row["file"]))
        for row in rows
    ]


def read_angles(path: Path) -> NDArray[np.float32]:
    """The joint angles in an Acclaim motion (.amc) file, in the order of the joints' names.

    The root is left out, since it tells where in the room the subject is and which way they face.
    """
    joints: dict[str, list[str]] = {}
    for line in path.read_text(encoding="latin-1").splitlines():
        joint, _, angles = line.expandtabs().strip().partition(" ")
        if angles and joint[0].isalpha() and joint != "root":
            joints.setdefault(joint, []).append(angles)
    try:
        return np.hstack([np.loadtxt(joints[j], np.float32, ndmin=2) for j in sorted(joints)])
    except ValueError as error:
        raise ValueError(f"{path} is not a whole .amc file: {error}") from None
