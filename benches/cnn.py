"""The peer for `predict`: a small CNN with random weights, under ONNX Runtime."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

# Filters, kernel size and stride of each conv + ReLU + 2x2 pool block. Unpadded, as that is faster.
BLOCKS = [(16, 5, 2), (32, 3, 1), (64, 3, 1)]


def cnn(height, width, classes, threads):
    """A function from float32 pictures, shaped (n, 1, height, width), to class scores."""
    rng = np.random.default_rng(0)
    nodes, weights, last, channels = [], [], "pictures", 1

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

    rows, columns = height, width
    for filters, size, stride in BLOCKS:
        kernel, bias = constant(filters, channels, size, size), constant(filters)
        layer("Conv", kernel, bias, strides=[stride] * 2)
        layer("Relu")
        layer("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
        channels = filters
        rows, columns = (((side - size) // stride + 1) // 2 for side in (rows, columns))
    layer("Flatten")
    layer("Gemm", constant(channels * rows * columns, classes), constant(classes))

    pictures = helper.make_tensor_value_info("pictures", TensorProto.FLOAT, ["n", 1, height, width])
    scores = helper.make_tensor_value_info(last, TensorProto.FLOAT, ["n", classes])
    graph = helper.make_graph(nodes, "cnn", [pictures], [scores], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda batch: session.run(None, {"pictures": batch})[0]
