"""The peers for `predict` and for labelling: small CNNs with random weights, under ONNX Runtime."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

# Filters, kernel size and stride of each conv + ReLU + 2x2 pool block. Unpadded, as that is faster.
BLOCKS = [(16, 5, 2), (32, 3, 1), (64, 3, 1)]


def cnn(height, width, classes, threads):
    """A function from float32 pictures, shaped (n, 1, height, width), to class scores."""
    return _network(1, [height, width], BLOCKS, classes, threads)


def signal_cnn(leads, length, filters, classes, threads):
    """The same for windows shaped (n, leads, length). Each block doubles the filters."""
    blocks = [(filters, 7, 1), (2 * filters, 5, 1), (4 * filters, 3, 1)]
    return _network(leads, [length], blocks, classes, threads)


def _network(channels, sides, blocks, classes, threads):
    rng, axes = np.random.default_rng(0), len(sides)
    inputs = helper.make_tensor_value_info("inputs", TensorProto.FLOAT, ["n", channels, *sides])
    nodes, weights, last = [], [], "inputs"

    def constant(*shape):
        name = f"weights{len(weights)}"
        weights.append(numpy_helper.from_array(rng.normal(0, 0.1, shape).astype(np.float32), name))
        return name

    def layer(kind, *constants, **attributes):
        nonlocal last
        nodes.append(
            helper.make_node(kind, [last, *constants], [f"layer{len(nodes)}"], **attributes)
        )
        last = nodes[-1].output[0]

    for filters, size, stride in blocks:
        kernel, bias = constant(filters, channels, *[size] * axes), constant(filters)
        layer("Conv", kernel, bias, strides=[stride] * axes)
        layer("Relu")
        layer("MaxPool", kernel_shape=[2] * axes, strides=[2] * axes)
        channels = filters
        sides = [((side - size) // stride + 1) // 2 for side in sides]
    layer("Flatten")
    layer("Gemm", constant(channels * np.prod(sides), classes), constant(classes))

    scores = helper.make_tensor_value_info(last, TensorProto.FLOAT, ["n", classes])
    graph = helper.make_graph(nodes, "cnn", [inputs], [scores], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda batch: session.run(None, {"inputs": batch})[0]
