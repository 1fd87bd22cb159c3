"""The `htm` package, made on demand. No such folder is installed: PyPI's `htm` is another's."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType

from htmrs.compat.errors import out_of_scope

# Each name as "module:attribute" within this package.
_SDR = [
    "sdr:SDR",
    "metrics:Metrics",
    "metrics:Sparsity",
    "metrics:ActivationFrequency",
    "metrics:Overlap",
]
_ALGORITHMS = [
    "pooler:SpatialPooler",
    "memory:TemporalMemory",
    "memory:ANMode",
    "connections:Connections",
    "classifier:Classifier",
    "classifier:Predictor",
]
_SCALAR = ["encoders:ScalarEncoder", "parameters:ScalarEncoderParameters"]
_RDSE = ["encoders:RDSE", "parameters:RDSE_Parameters"]
_DATE = ["encoders:DateEncoder", "parameters:DateEncoderParameters"]

MODULES = {
    "htm": _SDR,
    "htm.advanced": [],
    "htm.advanced.algorithms": [],
    "htm.advanced.algorithms.connections": ["advanced:Connections"],
    "htm.advanced.support": [],
    "htm.advanced.support.numpy_helpers": [
        "advanced:argmaxMulti",
        "advanced:getAllCellsInColumns",
        "advanced:setCompare",
    ],
    "htm.algorithms": _ALGORITHMS,
    "htm.algorithms.anomaly": ["anomaly:Anomaly"],
    "htm.algorithms.anomaly_likelihood": ["anomaly:AnomalyLikelihood"],
    "htm.bindings": [],
    "htm.bindings.algorithms": _ALGORITHMS,
    "htm.bindings.encoders": _SCALAR + _RDSE + _DATE,
    "htm.bindings.math": ["random:Random"],
    "htm.bindings.sdr": _SDR,
    "htm.encoders": [],
    "htm.encoders.coordinate": ["spatial_encoders:CoordinateEncoder"],
    "htm.encoders.date": ["date:DateEncoder"],
    "htm.encoders.date_encoder": _DATE,
    "htm.encoders.grid_cell_encoder": ["spatial_encoders:GridCellEncoder"],
    "htm.encoders.rdse": _RDSE,
    "htm.encoders.scalar_encoder": _SCALAR,
}


class _Importer(MetaPathFinder, Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname in MODULES:
            # All are packages, so that `from htm.x import Unknown` also asks here and hears why.
            return ModuleSpec(fullname, self, is_package=True)
        if fullname.startswith("htm."):
            raise ModuleNotFoundError(out_of_scope(fullname))
        return None

    def exec_module(self, module: ModuleType) -> None:
        def missing(name: str) -> ModuleType:
            if (fullname := f"{module.__name__}.{name}") in MODULES:
                return import_module(fullname)
            raise AttributeError(out_of_scope(fullname))

        homes = MODULES[module.__name__]
        names = {home.partition(":")[2]: resolve_name(f"{__package__}.{home}") for home in homes}
        vars(module).update(names, __all__=list(names), __getattr__=missing)


def install() -> None:
    """Make `import htm...` give htmrs, even where htm.core is installed. Safe to call again."""
    if any(isinstance(finder, _Importer) for finder in sys.meta_path):
        return
    if "htm" in sys.modules:
        raise RuntimeError("another `htm` is already imported: call install() before importing it")
    sys.meta_path.insert(0, _Importer())
