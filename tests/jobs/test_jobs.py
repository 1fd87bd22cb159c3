"""Jobs on a cluster give what they give here."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_digits

import htmrs
from htmrs import ecg
from htmrs.evaluation.pictures import clean, draws
from htmrs.evaluation.pictures.trials import Trial
from htmrs.jobs import HERE, Jobs
from htmrs.jobs.workers import CrashError


def test_results_come_in_order_and_what_is_bound_travels_once(scheduler, tmp_path):
    class Counted:
        def __setstate__(self, state):
            with (tmp_path / str(os.getpid())).open("a") as arrivals:
                arrivals.write("x")

        def __getstate__(self):
            return True

    def work(bound, item):
        time.sleep(0.02 * (item % 3))
        return item, os.getpid(), htmrs.get_num_threads()

    steps = []

    def progress(items, description):
        for item in items:
            yield item
            steps.append(item)

    done = Jobs(progress, scheduler).map(partial(work, Counted()), range(20), "")
    items, processes, threads = zip(*done, strict=True)
    assert list(items) == steps == list(range(20))
    assert os.getpid() not in processes
    assert set(threads) == {int(os.environ.get("RAYON_NUM_THREADS", 1))}
    assert [file.read_text() for file in tmp_path.iterdir()] == ["x", "x"]


def test_an_error_in_a_job_reaches_the_caller(scheduler):
    for jobs in (HERE, Jobs(scheduler=scheduler)):
        with pytest.raises(ValueError, match="invalid literal"):
            jobs.map(int, ["1", "one"], "")


def test_a_fatal_job_kills_only_two_workers(scheduler, tmp_path):
    def work(item):
        if item == 1:
            (tmp_path / str(os.getpid())).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    outcomes = dict(Jobs(scheduler=scheduler).each(work, range(4), ""))
    assert isinstance(outcomes.pop(1), CrashError)
    assert outcomes == {0: 0, 2: 2, 3: 3}
    assert len(list(tmp_path.iterdir())) == 2


def _briefly(records, draw):
    train, test = draws.train_and_test(draws.pooled(records), draw)
    train = train[::10]
    model = htmrs.Network(random_state=draw).fit(ecg.draw_beats(train.windows), train.labels)
    shown = ecg.draw_beats(test.windows)
    return {(clean.TESTED, "plain", "HTM"): Trial.of(shown, test.labels, model.predict(shown))}


def test_a_protocol_gives_the_same_result_and_adds_up_its_draws(scheduler, monkeypatch):
    monkeypatch.setattr(clean, "_measure", _briefly)
    records = {"100": ecg.simulate_beats(460, "NLR", random_state=0)}
    here = clean.evaluate(records, [8, 9])
    assert clean.evaluate(records, [8, 9], Jobs(scheduler=scheduler)) == here
    first = here.as_json()["results"][0]
    assert (len(first["by_draw"]), np.sum(first["confusion"])) == (2, 2 * 860)


def test_tuning_gives_the_same_scores(scheduler):
    digits = load_digits()
    here, there = (
        htmrs.tune(digits.images[:90], digits.target[:90], candidates=3, scheduler=address)
        for address in (None, scheduler)
    )
    scores = [found.search.cv_results_["mean_test_score"].tolist() for found in (here, there)]
    assert scores[0] == scores[1]
    assert here.levels_trained == there.levels_trained


def test_a_wrong_address_is_refused_before_any_work(cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("htmrs.jobs.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert cli("evaluate", "nab", "--scheduler", address).refused("cannot reach")
    assert cli("evaluate", "nab", "--scheduler", "").refused("address")
    assert cli("evaluate", "nab", "--scheduler", address.replace("tcp", "tls")).refused("certif")


def test_a_lost_scheduler_is_one_plain_error(tmp_path, caplog, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    file = tmp_path / "scheduler.json"
    options = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    scheduler, worker = (
        subprocess.Popen([sys.executable, "-m", "dask", *own, *options, "--scheduler-file", file])
        for own in (["scheduler", "--port=0"], ["worker", "--no-nanny", "--nthreads=1"])
    )
    try:
        while scheduler.poll() is None and not (file.exists() and file.stat().st_size):
            time.sleep(0.05)
        jobs = Jobs(scheduler=json.loads(file.read_text())["address"])
        with pytest.raises(ConnectionError, match="lost the scheduler"):
            jobs.map(partial(os.kill, scheduler.pid), [signal.SIGKILL], "")
    finally:
        for process in (scheduler, worker):
            process.kill()
            process.wait()
    assert "Traceback" not in caplog.text


def test_records_are_scored_alike(cli, scheduler, data, monkeypatch):
    monkeypatch.chdir(data / "mitdb")
    here = cli("evaluate", "records", "208", "--json")
    assert '"macro_f1"' in here.out
    assert cli("evaluate", "records", "208", "--json", "--scheduler", scheduler) == here
