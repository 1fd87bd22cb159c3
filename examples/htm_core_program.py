"""A program written for htm.core. Only its first two lines know of htmrs."""

import htmrs.compat

htmrs.compat.install()

import numpy as np  # noqa: E402
from htm.bindings.algorithms import Predictor, SpatialPooler, TemporalMemory  # noqa: E402
from htm.bindings.sdr import SDR, Metrics  # noqa: E402
from htm.encoders.rdse import RDSE, RDSE_Parameters  # noqa: E402

parameters = RDSE_Parameters()
parameters.size, parameters.sparsity, parameters.radius, parameters.seed = 1000, 0.04, 1, 1
encoder = RDSE(parameters)
pooler = SpatialPooler([encoder.size], [2048], potentialRadius=encoder.size, globalInhibition=True)
memory = TemporalMemory([2048], cellsPerColumn=8)
predictor = Predictor(steps=[1], alpha=0.1)
columns = SDR(pooler.getColumnDimensions())
metrics = Metrics(columns, 1000)

for record in range(600):
    value = record % 6
    pooler.compute(encoder.encode(value), True, columns)
    memory.compute(columns, learn=True)
    predictor.learn(record, memory.getActiveCells(), value)

print(metrics)
print(f"after {value} comes {np.argmax(predictor.infer(memory.getActiveCells())[1])}")
