"""Second-generation HTM: SDRs, encoders, spatial pooling and temporal memory.

Importing this loads numpy and nothing else.
"""

from htmrs.cortical import _native
from htmrs.cortical.connections import Connections
from htmrs.cortical.detector import AnomalyDetector
from htmrs.cortical.encoders import (
    CategoryEncoder,
    Concatenation,
    CoordinateEncoder,
    DateEncoder,
    Encoder,
    GridCellEncoder,
    RandomDistributedEncoder,
    ScalarEncoder,
)
from htmrs.cortical.memory import MemorySettings, TemporalMemory
from htmrs.cortical.pooler import PoolerSettings, SpatialPooler
from htmrs.cortical.readouts import AnomalyLikelihood, Classifier, PairedLikelihood, Predictor
from htmrs.cortical.regions import Hierarchy, Region
from htmrs.cortical.streams import run_streams

SDR = _native.SDR
log_likelihood = _native.log_likelihood

__all__ = [
    "SDR",
    "AnomalyDetector",
    "AnomalyLikelihood",
    "CategoryEncoder",
    "Classifier",
    "Concatenation",
    "Connections",
    "CoordinateEncoder",
    "DateEncoder",
    "Encoder",
    "GridCellEncoder",
    "Hierarchy",
    "MemorySettings",
    "PairedLikelihood",
    "PoolerSettings",
    "Predictor",
    "RandomDistributedEncoder",
    "Region",
    "ScalarEncoder",
    "SpatialPooler",
    "TemporalMemory",
    "log_likelihood",
    "run_streams",
]
