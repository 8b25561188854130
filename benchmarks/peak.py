"""The machine's measured peak on large matrix products, in billions of operations a second."""

import time
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from notesieve.consumer.ner.backends.cores import usable_cores
from notesieve.consumer.ner.backends.onnx_runtime import open_session

_CPU_SIZE, _GPU_SIZE = 2048, 8192


def matrix_peaks(device: str) -> dict[str, float]:
    """Under the name of each kind of number."""
    if device == "cpu":
        return {"float": _on_cpu("MatMul", np.float32, np.float32), "int8": _on_cpu("MatMulInteger", np.uint8, np.int8)}
    matrix = torch.randn(_GPU_SIZE, _GPU_SIZE, device=device, dtype=torch.float16)
    return {"float": _best(lambda: (matrix @ matrix)[0, 0].item(), _GPU_SIZE)}


def _on_cpu(operator: str, input_type: type, weight_type: type) -> float:
    """In ONNX Runtime, as torch has no fast integer product on processors without VNNI."""
    matrix = np.random.default_rng(0).integers(64, size=(_CPU_SIZE, _CPU_SIZE))
    left: NDArray[np.generic] = matrix.astype(input_type)
    weights = numpy_helper.from_array(matrix.astype(weight_type), "right")
    given = helper.make_tensor_value_info("left", helper.np_dtype_to_tensor_dtype(left.dtype), left.shape)
    kind = TensorProto.FLOAT if operator == "MatMul" else TensorProto.INT32
    product = helper.make_node(operator, ["left", "right"], ["product"])
    graph = helper.make_graph(
        [product], "peak", [given], [helper.make_tensor_value_info("product", kind, None)], [weights]
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    session = open_session(model.SerializeToString(), usable_cores())
    return _best(lambda: session.run(None, {"left": left}), _CPU_SIZE)


def _best(multiply: Callable[[], object], size: int) -> float:
    seconds = []
    for _ in range(20):
        started = time.perf_counter()
        multiply()
        seconds.append(time.perf_counter() - started)
    return 2 * size**3 / min(seconds) / 1e9
