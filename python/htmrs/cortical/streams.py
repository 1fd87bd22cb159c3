"""Many independent streams across cores."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from htmrs._utils.threads import get_num_threads


def run_streams(
    models: Sequence[object], *batches: Iterable[Any], method: str = "run", **options: Any
) -> list[Any]:
    """Call every model's `run` on its own stream, in parallel, and return the results in order.

    As with `map`, each of `batches` has one entry for each model, and gives one argument of `run`.
    `method` names another method to call, such as "run_cells".
    """
    if len(set(map(id, models))) < len(models):
        raise ValueError("every stream needs a model of its own")
    jobs = list(zip((getattr(model, method) for model in models), *batches, strict=True))
    # These methods spend their time in Rust without the GIL, so threads are enough.
    with ThreadPoolExecutor(get_num_threads()) as pool:
        return list(pool.map(lambda job: job[0](*job[1:], **options), jobs))
