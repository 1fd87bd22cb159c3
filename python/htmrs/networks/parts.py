"""The parts of a network that Rust holds, in model files and in pickles."""

import copyreg
import json
from typing import Any

from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils.storage import State

Levels = _core.Hierarchy | _core.Branches | _core.StreamLevels
Part = Levels | _core.Motifs | _core.TopNode


def store(**parts: Part | None) -> State:
    """Each part's settings under its name, and its arrays after its name and a dot."""
    state = State({}, {})
    for name, part in parts.items():
        values, arrays = part.store() if part else ("null", {})
        state.settings[name] = json.loads(values)
        state.arrays.update({f"{name}.{key}": array for key, array in arrays.items()})
    return state


def stored(state: State, name: str) -> tuple[str, dict[str, NDArray[Any]]]:
    """One part of what `store` gave, as that part's `restore` takes it."""
    part = state.part(name)
    return json.dumps(part.settings), part.arrays


def _restore(kind: type[Part], stored: Any) -> object:
    return kind.restore(stored)


def _reduce(part: Any) -> tuple[Any, ...]:
    return _restore, (type(part), part.store())


for _kind in (_core.Hierarchy, _core.Branches, _core.Motifs, _core.StreamLevels, _core.TopNode):
    copyreg.pickle(_kind, _reduce)
