"""Each benchmark times htmrs and its peers in one group, and the run ends with their ratios."""

import os
import subprocess
import sys
from collections import defaultdict

import pytest
from threadpoolctl import threadpool_limits

import htmrs
from htmrs import ecg
from htmrs.evaluation.pictures import draws

ALL_THREADS = htmrs.get_num_threads()


@pytest.fixture(params=sorted({1, ALL_THREADS}), ids=lambda count: f"{count}-thread")
def threads(request):
    """Gives htmrs, BLAS and OpenMP the same number of threads."""
    htmrs.set_num_threads(request.param)
    with threadpool_limits(request.param):
        yield request.param
    htmrs.set_num_threads(None)


@pytest.fixture
def race(benchmark, threads):
    """Times `contenders[name]` as one of the group that does `work`."""

    def run(work, name, contenders):
        benchmark.group = f"{work}, {threads} thread{'s' * (threads > 1)}"
        benchmark.extra_info.update(work=work, contender=name, threads=threads)
        return benchmark(contenders[name])

    return run


@pytest.fixture
def new_process(threads, tmp_path_factory):
    """Runs Python and gives its output. Modules are compiled once, as pip would do it."""
    settings = {f"{pool}_NUM_THREADS": str(threads) for pool in ("RAYON", "OMP", "OPENBLAS")}
    settings["PYTHONPYCACHEPREFIX"] = str(tmp_path_factory.getbasetemp() / "bytecode")
    env = os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""}
    return lambda *arguments: subprocess.check_output([sys.executable, *arguments], env=env)


@pytest.fixture(scope="session")
def beats():
    """300 beats to learn and 860 to classify: real ones where there is data, else simulated."""
    if not os.environ.get("HTMRS_DATA"):
        simulated = ecg.simulate_beats(387, "NLR", random_state=0)
        return simulated[:300], simulated[300:1160]
    real = draws.pooled(draws.load_records())
    split = draws.split(real, draw=100)
    return real[split.train], real[split.test]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter, config):
    yield
    best = defaultdict(lambda: defaultdict(dict))
    for result in config._benchmarksession.benchmarks:
        if result and "contender" in (info := result.extra_info):
            best[info["work"]][info["threads"]][info["contender"]] = result.stats.min
    terminalreporter.section(
        f"best times, with the speed-up over the fastest peer ({htmrs.kernels.backend()})"
    )
    for work, by_threads in best.items():
        cells = []
        for count, times in sorted(by_threads.items()):
            if ours := times.pop("htmrs", None):
                peer = min(times, key=times.get, default=None)
                ratio = f"{times[peer] / ours:5.1f}x {peer}" if peer else ""
                cells.append(f"{count}: {1e3 * ours:9.3f} ms {ratio:20}")
        terminalreporter.line(f"{work:46}" + "".join(cells).rstrip())
