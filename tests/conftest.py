import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import wfdb
from hypothesis import settings
from learn_a_patient import simulated_visit

import htmrs
from htmrs import ecg
from htmrs.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data. Tests that ask for it are skipped where there is none."""
    if not os.environ.get("HTMRS_DATA"):
        pytest.skip("HTMRS_DATA names no data folder")
    return Path(os.environ["HTMRS_DATA"]).resolve()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refused(self, cause):
        """Whether the command ended with status 2 and one line that names `cause`."""
        return self.status == 2 and len(self.err.splitlines()) == 1 and cause in self.err


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run


@dataclass
class Drawn:
    X: np.ndarray
    y: np.ndarray


def _simulated(per_class, seed):
    beats = ecg.simulate_beats(per_class, "NLR", random_state=seed)
    pictures = ecg.draw_beats(beats.windows)
    pictures.flags.writeable = False
    return Drawn(pictures, beats.labels)


@pytest.fixture(scope="session")
def seen():
    """Pictures of simulated beats to learn from."""
    return _simulated(40, seed=1)


@pytest.fixture(scope="session")
def unseen():
    return _simulated(60, seed=2)


@pytest.fixture(scope="session")
def model(seen):
    """A classifier that no test may change."""
    return htmrs.ImageClassifier().fit(seen.X, seen.y)


@dataclass
class Visit:
    recording: ecg.Recording
    beats: np.ndarray
    truth: np.ndarray

    def wrong(self, annotation):
        return np.flatnonzero(annotation.labels != self.truth)

    def write(self, folder, name="visit", leads=("II", "V1")):
        folder.mkdir(exist_ok=True)
        fields = {"p_signal": self.recording.signal, "fmt": ["16"] * 2, "write_dir": str(folder)}
        wfdb.wrsamp(name, self.recording.fs, ["mV"] * 2, list(leads), **fields)
        return folder / name


@pytest.fixture(scope="session")
def visit():
    return Visit(*simulated_visit(0))


@pytest.fixture(scope="session")
def next_visit():
    return Visit(*simulated_visit(1))


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler on loopback, with two worker processes that are restarted if they die."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as running:
        yield running


@pytest.fixture
def scheduler(cluster):
    return cluster.scheduler_address
