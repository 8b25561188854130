"""ONNX Runtime, as this project calls it: one thread a call, and no telemetry."""

import os
from pathlib import Path

import numpy as np

from notesieve.consumer.arrays import Ints

# The runtime reports its use to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


def open_session(graph: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # errors are raised as well
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # our graphs come fused
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def feed(ids: Ints, types: Ints) -> dict[str, Ints]:
    """The inputs of a tagger's graph, from (windows, length)."""
    return {"ids": ids, "types": types, "positions": np.arange(ids.shape[1])[None]}
