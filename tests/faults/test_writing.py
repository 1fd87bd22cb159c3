"""Kills, full disks and read-only folders, each of them real."""

import ctypes
import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from fuzzing import STORED, faults

import htmrs
from htmrs import ecg
from htmrs.batch.results import Destination
from htmrs.cli import main
from htmrs.ecg.io import writing
from htmrs.evaluation.demo import real_ecg

LINUX_CAPABILITY_VERSION_3 = 0x20080522


@pytest.fixture(scope="module")
def annotations():
    """Two results for one recording, which disagree."""
    first = ecg.annotate(real_ecg())
    return first, replace(first, labels=np.roll(first.labels, 1))


def files_of(annotation, report=""):
    encoded = {"annotations": writing.as_wfdb(annotation), "table": writing.as_csv(annotation)}
    return encoded | {"report": f"<html>{report}".encode()}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*")}


def kill_during(writes, folder, times, after=lambda: None):
    """Kill a process that makes `writes` in turn. Each file must be as one of them leaves it."""
    wholes, cycle = [], 1.0
    for write in writes:
        start = time.perf_counter()
        write()
        cycle = min(cycle, 2 * (time.perf_counter() - start))
        wholes.append(contents(folder))
    seen, chance = set(), random.Random(0)
    for turn in range(times):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                for write in itertools.cycle(writes[:: -1 if turn % 2 else 1]):
                    write()
                    os.write(writing, b".")
            finally:
                os._exit(1)
        os.close(writing)
        os.read(reading, 1)
        time.sleep(chance.uniform(0, cycle))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        os.close(reading)
        found = contents(folder)
        assert found.keys() == wholes[0].keys()
        seen |= {[whole[name] for whole in wholes].index(found[name]) for name in found}
        after()
    # The kills did fall in the middle of writes.
    assert seen == {0, 1}
    assert list(folder.glob(".*.part"))


def test_a_kill_leaves_the_old_model_or_the_new(tmp_path):
    models = [htmrs.load(file) for file in STORED if file.stem in ("beats-v1", "pictures-v1")]
    kill_during([partial(own.save, tmp_path / "model") for own in models], tmp_path, 100)


def test_a_kill_leaves_whole_annotations_that_can_be_replaced(annotations, tmp_path):
    destination = Destination(tmp_path, "a", Path("a.csv"))
    sets = [files_of(own, str(own.labels) * 99) for own in annotations]
    writes = [partial(destination.write, files, {}) for files in sets]
    kill_during(writes, tmp_path, 100, after=lambda: destination.check([]))


@pytest.mark.parametrize("renames", range(5))
def test_a_kill_between_renames_is_not_taken_for_a_correction(annotations, tmp_path, renames):
    destination = Destination(tmp_path, "a", Path("a.csv"))
    rename, count = Path.replace, itertools.count()
    destination.write(files_of(annotations[0]), {})

    def write(_):
        Path.replace = lambda *paths: (
            os.kill(os.getpid(), signal.SIGKILL) if next(count) == renames else rename(*paths)
        )
        destination.write(files_of(annotations[1]), {})

    assert faults(["writing"], write) == ["writing: SIGKILL"]
    destination.check([])
    marks = ecg.read_reference(tmp_path / "a", "beats", 360)[1]
    assert marks.tolist() == annotations[renames >= 2].labels.tolist()


@pytest.fixture
def results(cli, monkeypatch, tmp_path):
    """A working folder with a recording, and its results in out/."""
    monkeypatch.chdir(tmp_path)
    np.savetxt("a.txt", real_ecg().signal[:3600])
    assert cli("annotate", "a.txt", "--fs", 360, "-o", "out").status == 0
    yield Path("out")
    Path("out").chmod(0o755)


def refusal(prepare, *arguments):
    """What the command prints as it ends with status 2, in a process that ran `prepare`."""
    reading, writing = os.pipe()

    def run(_):
        prepare()
        sys.stderr = os.fdopen(writing, "w", 1)
        with pytest.raises(SystemExit, match="2"):
            main(list(arguments))

    assert not faults([arguments], run)
    os.close(writing)
    with os.fdopen(reading) as printed:
        return printed.read()


def test_a_write_that_fails_part_way_changes_none_of_the_files(results):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    before = {file.name: file.read_bytes() for file in results.iterdir()}
    printed = refusal(small_files, "annotate", "a.txt", "--fs", "300", "-o", "out")
    assert printed == "htmrs: out/a.report.html: File too large\n"
    assert {file.name: file.read_bytes() for file in results.iterdir()} == before


def test_what_is_read_only_is_refused_and_kept(results):
    def unprivileged():
        # Root gives up its capabilities but stays root: another user might not read the package.
        if os.getuid() == 0:
            this_process = (ctypes.c_uint32 * 2)(LINUX_CAPABILITY_VERSION_3, 0)
            assert ctypes.CDLL(None).capset(this_process, (ctypes.c_uint32 * 6)()) == 0

    before = contents(results)
    results.chmod(0o555)
    for arguments in (
        ["annotate", "a.txt", "--fs", "300", "-o", "out"],
        ["annotate", ".", "-o", "out/more"],
        ["train", ".", "-o", "out/model.htmrs"],
        ["demo", "--report", "out/demo.html"],
    ):
        assert refusal(unprivileged, *arguments).endswith(": Permission denied, or read-only\n")
    results.chmod(0o777)
    (results / "a.beats").chmod(0o444)
    assert "a.beats: Permission" in refusal(
        unprivileged, "annotate", "a.txt", "--fs", "300", "-o", "out"
    )
    assert contents(results) == before


def test_a_full_disk_stops_a_folder_with_one_line(tmp_path):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=24k tmpfs out"
    for name in ("in", "out"):
        (tmp_path / name).mkdir()
    if not shutil.which("unshare") or subprocess.run([*private, mount], cwd=tmp_path).returncode:
        pytest.skip("this system lets no process mount a disk of its own")
    for name in "ab":
        np.savetxt(tmp_path / f"in/{name}.txt", real_ecg().signal[:10_800])
    script = (
        f'{mount} && "$0" -m htmrs annotate in --fs 360 -o out --processes 1; echo $?; ls -A out'
    )
    done = subprocess.run(
        [*private, script, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stderr == f"htmrs: {tmp_path}/out/a.report.html: No space left on device\n"
    assert done.stdout.split() == ["2", ".summary.csv.receipt", "summary.csv"]
