"""Public names that are imported on first use."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module


def loader(
    package: str, homes: Mapping[str, str], submodules: Collection[str] = ()
) -> Callable[[str], object]:
    """A package's `__getattr__`. `homes` gives the module of the package that defines each name."""

    def load(name: str) -> object:
        if name in submodules:
            return import_module(f"{package}.{name}")
        if name in homes:
            return getattr(import_module(f"{package}.{homes[name]}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
