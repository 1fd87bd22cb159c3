import http.client
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import wfdb
from learn_a_patient import simulated_visit

import htmrs
from htmrs import ecg

STORED = Path(__file__).parents[2] / "stored"
GENERAL = STORED / "beats-named-features-v1.htmrs"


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


@pytest.fixture(scope="session")
def stored():
    return STORED


@pytest.fixture(scope="session")
def general():
    """A model that stays as it is, and that mistakes this patient's broad normal beats."""
    return htmrs.load(GENERAL)


@pytest.fixture
def start(visit, general):
    """Starts a review of the first visit."""

    def make(**changes):
        usual = {"recording": visit.recording, "model": general, "beats": visit.beats}
        return ecg.Review(**usual | changes)

    return make


@dataclass
class Served:
    process: subprocess.Popen
    url: str

    def request(self, path, body=None, headers=None):
        """The response and its content. A path that starts with a slash has no token."""
        address = urlsplit(self.url)
        connection = http.client.HTTPConnection(address.netloc, timeout=60)
        target = path if path.startswith("/") else address.path + path
        content = None if body is None else json.dumps(body)
        connection.request("POST" if content else "GET", target, content, headers or {})
        response = connection.getresponse()
        return response, response.read()

    def get(self, name):
        return json.loads(self.request(f"api/{name}")[1])


@pytest.fixture(scope="module")
def serve():
    """Runs `htmrs review` on a record until the module's tests are done."""
    processes = []

    def run(record, folder, browser=None, beats=None):
        command = [sys.executable, "-m", "htmrs", "review", record, "-o", folder]
        command += ["--model", GENERAL, "--browser" if browser else "--no-browser"]
        command += ["--beats", beats] if beats else []
        environment = os.environ | {"BROWSER": browser or ""}
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, env=environment))
        addresses = (re.search(rb"http://\S+", line) for line in processes[-1].stdout)
        return Served(processes[-1], next(filter(None, addresses))[0].decode())

    yield run
    for process in processes:
        process.kill()
        process.communicate()
