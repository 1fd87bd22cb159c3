"""What the fuzz tests share: a child process that may die, and calls found by trial.

Each test tries a seeded sample of its cases. `HTMRS_FUZZ=20` makes the samples 20 times as large.
"""

import copy
import faulthandler
import inspect
import itertools
import os
import random
import resource
import signal
import warnings
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np

import htmrs
from htmrs import cortical, ecg
from htmrs.compat.sdr import SDR

STORED = sorted((Path(__file__).parents[1] / "stored").glob("*.htmrs"))
CPU_SECONDS = 5
NUMBERS = [0, 1, -1, 3, 255, 5000, 2**16, 2**31 - 1, 2**32 - 1, 2**40, 2**63 - 1, 2**64 - 1, 10**30]
NUMBERS += [0.5, -0.5, 1e-300, 1e38, 1e300, -1e300]
PLAIN = [*NUMBERS, float("nan"), float("inf"), None, True, "", "x", [], {}, [0], [[1, 2]]]


def sample(cases, count):
    count *= int(os.environ.get("HTMRS_FUZZ", 1))
    return random.Random(0).sample(cases, min(count, len(cases)))


def faults(cases, attempt, megabytes=512):
    """What went wrong in `attempt(case)`, for each case in which something did.

    That is any exception, the end of the process, or use of too much time or memory.
    """
    found, start = [], 0
    while start < len(cases):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                _attempt_each(cases[start:], attempt, megabytes, writing)
            finally:
                os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            outcomes = pipe.read().splitlines()
        if status := os.waitpid(child, 0)[1]:
            outcomes.append(signal.Signals(os.WTERMSIG(status)).name)
        assert outcomes
        ended = zip(cases[start:], outcomes, strict=False)
        found += [f"{case}: {outcome}" for case, outcome in ended if outcome]
        start += len(outcomes)
    print(*found, sep="\n")
    return found


def _attempt_each(cases, attempt, megabytes, pipe):
    warnings.simplefilter("ignore")
    faulthandler.disable()
    htmrs.set_num_threads(1)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20),) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for case in cases:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            attempt(case)
            os.write(pipe, b"\n")
        # A panic in Rust is no `Exception`.
        except BaseException as error:
            os.write(pipe, f"{ascii(error)[:200]}\n".encode())
            return


def places(tree, path=()):
    """The path to every part of nested lists and dictionaries. Of a long list, only its ends."""
    keys = list(tree) if isinstance(tree, dict) else []
    if isinstance(tree, list | tuple) and tree:
        keys = sorted({0, min(1, len(tree) - 1), len(tree) - 1})
    for key in keys:
        yield (*path, key)
        yield from places(tree[key], (*path, key))


def replaced(tree, path, change):
    """A copy of `tree` with `change(part)` in place of the part at `path`."""
    if not path:
        return change(tree)
    own = dict(tree) if isinstance(tree, dict) else list(tree)
    own[path[0]] = replaced(tree[path[0]], path[1:], change)
    return tuple(own) if isinstance(tree, tuple) else own


def _with(array, where, value):
    array = array.copy()
    array.reshape(-1)[where] = np.array(value).astype(array.dtype)
    return array


SPOILERS = {
    "empty": lambda a: a[:0],
    "hollow": lambda a: a[..., :0],
    "single": lambda a: a[:1],
    "shorter": lambda a: a[..., 1:],
    "doubled": lambda a: np.concatenate([a, a]),
    "reversed": lambda a: a[::-1],
    "transposed": lambda a: a.T,
    "deeper": lambda a: a[None],
    "bytes": lambda a: a.astype(np.int8),
    **{
        f"{name} {value}": lambda a, where=where, value=value: _with(a, where, value)
        for name, where in (("first", slice(1)), ("last", slice(-1, None)), ("all", slice(None)))
        for value in (0, 1, -1, 200, 2**31 - 1, 2**63 - 1, 3e38, 1e300, 1e-42, np.nan)
    },
}


def _usual_arguments():
    random = np.random.default_rng(0)
    bits = [cortical.SDR.random(36, 6, seed) for seed in range(3)]
    shaped = [SDR(size).randomize(0.2, 1) for size in (36, 25, 24, 16, 64, 100)]
    beats = ecg.simulate_beats(2, "NV", random_state=0)
    signal = beats.windows.ravel()
    hours = np.arange(3).astype("datetime64[h]")
    return [
        *(bits[0], bits, *shaped, 1, 0.5, "N", "boost", datetime(2024, 5, 1), hours),
        *(np.array([0, 1, 1]), np.full(3, 0.5), (1, 1, 1, hours[0]), [[0, 1]] * 3 + [hours[:2]]),
        *(np.zeros(36, np.float32), np.zeros(64, np.float32), np.arange(5, dtype=np.uint32)),
        *(ecg.draw_beats(beats.windows), beats.labels, beats.windows),
        random.normal(size=(4, 500)),
        *(random.normal(size=(4, 2, 200)), ecg.Recording(signal, 360), np.arange(100, 1000, 252)),
    ]


USUAL = _usual_arguments()


def usual_calls(model):
    """The name of each public method or property of `model`, with arguments that it accepts."""
    calls = []
    for name in dir(type(model)):
        if name.startswith(("_", "save", "load", "print")) or name in ("fit", "fit_transform"):
            continue
        if not callable(getattr(type(model), name)):
            calls.append((name, None))
            continue
        with suppress(ValueError, AttributeError):
            parameters = inspect.signature(getattr(model, name)).parameters.values()
            count = sum(p.default is p.empty and p.kind != p.VAR_KEYWORD for p in parameters)
            calls += itertools.islice(_accepted(model, name, count), 1)
    return calls


def _accepted(model, name, count):
    own = copy.deepcopy(model)
    for arguments in itertools.product(USUAL, repeat=count) if count <= 3 else ():
        try:
            with warnings.catch_warnings(action="ignore"):
                call(own, name, arguments)
        except Exception:
            continue
        yield name, arguments


def call(model, name, arguments):
    member = getattr(model, name)
    # Some methods write into an argument.
    copies = (
        copy.copy(own) if isinstance(own, SDR | np.ndarray) else own for own in arguments or ()
    )
    return member if arguments is None else member(*copies)


def tolerating_errors(function, *arguments, **keywords):
    """An exception is a fair answer to nonsense, but not after it has filled the memory."""
    before = _peak_megabytes()
    try:
        return function(*arguments, **keywords)
    except MemoryError:
        if _peak_megabytes() > before + 50:
            raise
    except Exception:
        pass
    return None


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
