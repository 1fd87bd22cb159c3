"""Hierarchical Temporal Memory with a Rust core."""

from importlib import import_module
from typing import TYPE_CHECKING

from htmrs._core import VERSION as __version__

if TYPE_CHECKING:
    from htmrs.storage import load

__all__ = ["__version__", "load"]

# Names load on first use, because scikit-learn alone takes a second to import.
_HOMES = {"load": "storage"}
_SUBMODULES = {"ecg"}


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return import_module(f"htmrs.{name}")
    if name in _HOMES:
        return getattr(import_module(f"htmrs.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'htmrs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_SUBMODULES})
