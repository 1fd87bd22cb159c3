"""The neural networks that HTM is compared with. They need the extra `baselines`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

import lazy_loader

from htmrs.baselines.catalogue import NAMES
from htmrs.baselines.label_errors import label_error_rate

if TYPE_CHECKING:
    from htmrs.baselines.classifier import NeuralClassifier

__all__ = ["NAMES", "NeuralClassifier", "label_error_rate"]

_load = lazy_loader.attach(__name__, submod_attrs={"classifier": ["NeuralClassifier"]})[0]


def require_extra() -> None:
    """Raise an ImportError that says what to install, unless it is there."""
    if missing := [package for package in ("torch", "hmmlearn") if not find_spec(package)]:
        raise ModuleNotFoundError(
            f"the neural networks need {' and '.join(missing)}, which the extra 'baselines' "
            'brings: pip install "htmrs[baselines]"',
            name=missing[0],
        )


def __getattr__(name: str) -> object:
    if name == "NeuralClassifier":
        require_extra()
    return _load(name)
