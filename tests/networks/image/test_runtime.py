"""Threads, processes, signals, memory and instruction sets."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import htmrs

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import htmrs
beats = htmrs.ecg.simulate_beats(20, random_state=0)
X, y = htmrs.ecg.draw_beats(beats.windows), beats.labels
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")


def run(code, prelude=PRELUDE, **environment):
    command = [sys.executable, "-c", prelude + textwrap.dedent(code)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_loads_nothing_heavy():
    code = "import sys, htmrs.cli; print([*{'numpy', 'sklearn', 'scipy'} & set(sys.modules)])"
    assert run(code, prelude="") == "[]"
    assert run("htmrs.Network().fit(X, y).predict(X); print('sklearn' in sys.modules)") == "False"


def test_one_seed_gives_one_model_on_any_number_of_threads(seen, unseen, tmp_path):
    files = []
    try:
        for threads, seed in [(1, 0), (2, 0), (7, 0), (2, 1)]:
            htmrs.set_num_threads(threads)
            assert htmrs.get_num_threads() == threads
            network = htmrs.Network(random_state=seed).fit(seen.X, seen.y)
            network.partial_fit(unseen.X, unseen.y).save(tmp_path / "model")
            files.append((tmp_path / "model").read_bytes())
    finally:
        htmrs.set_num_threads(None)
    assert files[0] == files[1] == files[2] != files[3]


def test_threads_can_share_a_model(model, unseen):
    with ThreadPoolExecutor(6) as pool:
        parts = list(pool.map(model.predict_proba, np.array_split(unseen.X, 6)))
    np.testing.assert_array_equal(np.vstack(parts), model.predict_proba(unseen.X))


@pytest.mark.parametrize("backend", ["avx2-vnni", "avx2", "portable"])
def test_every_instruction_set_gives_the_same_probabilities(model, unseen, tmp_path, backend):
    pictures = htmrs.damage.hide(unseen.X, 0.1, np.random.default_rng(0))
    model.save(tmp_path / "model")
    np.save(tmp_path / "pictures", pictures)
    code = f"""
        os.chdir({str(tmp_path)!r})
        np.save("found", htmrs.Network.load("model").predict_proba(np.load("pictures.npy")))
        print(htmrs.kernels.backend())
    """
    if run(code, HTMRS_SIMD=backend) != backend:
        pytest.skip(f"this CPU lacks {backend}")
    np.testing.assert_allclose(
        np.load(tmp_path / "found.npy"), model.predict_proba(pictures), atol=0.02
    )


def test_the_gil_is_released():
    code = """
        sys.setswitchinterval(1000)
        patterns = np.random.default_rng(0).integers(256, size=(20_000, 64), dtype=np.uint8)
        entered = []
        def search():
            htmrs.kernels.nearest(patterns, patterns)
            entered.append("end")
        htmrs.kernels.nearest(patterns[:9], patterns)
        worker = threading.Thread(target=search)
        worker.start(); entered.append("main"); worker.join()
        print(entered.index("main") < entered.index("end"))
    """
    assert run(code) == "True"


@posix
def test_a_forked_child_can_use_the_threads():
    code = """
        network = htmrs.Network().fit(X, y)
        expected = network.predict_proba(X)
        if (child := os.fork()) == 0:
            signal.alarm(100)
            os._exit(int(not np.array_equal(htmrs.Network().fit(X, y).predict_proba(X), expected)))
        print(os.waitpid(child, 0)[1])
    """
    assert run(code, RAYON_NUM_THREADS="3") == "0"


@posix
def test_ctrl_c_stops_a_long_fit():
    code = """
        many, network = list(X) * 5000, htmrs.Network()
        def interrupt():
            global sent
            sent = time.process_time()
            os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1.5, interrupt).start()
        try:
            network.fit(many, np.tile(y, 5000))
        except KeyboardInterrupt:
            print(time.process_time() - sent < 1, hasattr(network, "classes_"))
    """
    assert run(code, RAYON_NUM_THREADS="1") == "True False"


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's measure of peak memory")
def test_predicting_100_000_pictures_takes_little_memory():
    code = """
        import resource
        network = htmrs.Network().fit(X, y)
        many = np.broadcast_to(X[0].astype(float), (100_000, 96, 120))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(set(network.predict(many)) == {y[0]}, end=" ")
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 100_000)
    """
    assert run(code) == "True True"
