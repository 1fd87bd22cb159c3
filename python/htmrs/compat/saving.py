"""htm.core's saving methods. The formats are htmrs's own."""

import base64
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from htmrs._utils.files import StrPath, write_atomically
from htmrs.compat.errors import out_of_scope, require, translated
from htmrs.cortical.model import Arrays, Model, Stored

_TEXT_VERSION = 1
# In the order in which `Random` numbers them. htmrs writes one text for both JSON and XML.
FORMATS = ("BINARY", "PORTABLE", "JSON", "XML")


def _is_text(fmt: str) -> bool:
    require(fmt in FORMATS, f"fmt must be one of {FORMATS}, got {fmt!r}")
    return fmt in ("JSON", "XML")


class Scoped:
    """Says so when a program asks for a method that is not there.

    That slows every other lookup, so the classes whose calls are shortest go without it.
    """

    __slots__ = ()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise AttributeError(out_of_scope(f"{type(self).__name__}.{name}"))


class Saveable(Stored):
    """Subclasses keep their state in slots, so that a pickle adds only a user's own attributes."""

    __slots__ = ()

    def _load(self, values: dict[str, Any], arrays: Arrays) -> None:
        """Become what `_contents` described, or fail and stay unchanged."""
        raise NotImplementedError

    @classmethod
    def _from_contents(cls, values: dict[str, Any], arrays: Arrays) -> Self:
        restored = cls.__new__(cls)
        restored._load(values, arrays)
        return restored

    @translated
    def saveToFile(self, file: StrPath, fmt: str = "BINARY") -> None:
        try:
            if _is_text(fmt):
                write_atomically(file, self.writeToString().encode())
            else:
                self.save(file)
        except OSError as error:
            raise RuntimeError(f"cannot write {file}: {error.strerror}") from error

    @translated
    def loadFromFile(self, file: StrPath, fmt: str = "BINARY") -> None:
        from htmrs._utils import storage

        try:
            if _is_text(fmt):
                return self.loadFromString(Path(file).read_bytes())
            loaded = storage.load_kind(file, self._kind())
        except OSError as error:
            raise RuntimeError(f"cannot load {file}: {error.strerror}") from error
        return self._load(*loaded._contents())

    def writeToString(self) -> str:
        values, arrays = self._contents()
        packed = {
            name: [a.dtype.str, base64.b64encode(a.data).decode()] for name, a in arrays.items()
        }
        header = {"format_version": _TEXT_VERSION, "kind": self._kind()}
        return json.dumps({**header, "values": values, "arrays": packed})

    def loadFromString(self, s: str | bytes) -> None:
        try:
            saved = json.loads(s)
            require(saved["format_version"] == _TEXT_VERSION, "a later htmrs wrote this; upgrade")
            require(saved["kind"] == self._kind(), f"this is a {saved['kind']}, not {self._kind()}")
            arrays = {
                name: np.frombuffer(base64.b64decode(text), dtype).copy()
                for name, (dtype, text) in saved["arrays"].items()
            }
            self._load(saved["values"], arrays)
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise RuntimeError(f"this text is not a model that htmrs wrote ({error})") from None


class Wrapper(Saveable):
    """All of its state is one model of `htmrs.cortical`."""

    __slots__ = ()
    _MODEL: ClassVar[type[Model]]
    _model: Any

    def _contents(self) -> tuple[dict[str, Any], Arrays]:
        model: Model = self._model
        return model._contents()

    def _load(self, values: dict[str, Any], arrays: Arrays) -> None:
        self._model = self._MODEL._from_contents(values, arrays)

    def __str__(self) -> str:
        return repr(self._model)
