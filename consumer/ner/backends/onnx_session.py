"""The CPU's fast path: the fused graph in ONNX Runtime, built once and kept in a cache."""

import contextlib
import hashlib
import os
from pathlib import Path

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.backends.bert import Unsupported, read_bert
from notesieve.consumer.ner.backends.streams import ReadWindow
from notesieve.consumer.ner.model import NerModel

# ONNX Runtime reports its use to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

# Without VNNI, x86 adds two products in 16 bits, which full 8-bit weights can overflow. 7 bits can't, so every
# processor computes the same integers.
_WEIGHT_BITS = 7

# Part of the cached file's name: raise it when `build_graph` changes.
_GRAPH_VERSION = 1

# A cached graph ends with its checksum, as the model's `doc_string`: these bytes open that field, for 64 digits.
_SEAL_OPENING = b"\x32\x40"
_SEAL_BYTES = len(_SEAL_OPENING) + 64


def onnx_reader(model: NerModel, int8: bool) -> ReadWindow:
    session = _open_session(model, _WEIGHT_BITS if int8 else None)

    def read(ids: Ints, types: Ints) -> Floats:
        inputs = {"ids": ids[None], "types": types[None], "positions": np.arange(len(ids))[None]}
        logits: Floats = session.run(None, inputs)[0][0]
        return logits

    return read


def _open_session(model: NerModel, weight_bits: int | None) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised as well
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # it comes fused
    providers = ["CPUExecutionProvider"]
    name = f"{model.fingerprint[:32]}-{weight_bits or 32}bit-v{_GRAPH_VERSION}.onnx"
    try:
        graph = _cached_graph(name) or _built_graph(model, weight_bits, name)
        return onnxruntime.InferenceSession(graph, options, providers)
    except Unsupported:
        raise
    except Exception as error:  # the runtime's errors share no base class
        raise Unsupported(f"ONNX Runtime could not load the graph ({error})") from error


def _cached_graph(name: str) -> Path | None:
    """Gives the file only if it is whole, since the runtime loads a graph with damaged weights and says nothing."""
    try:
        for partial in _cache_folder().glob(f"{name}.*"):  # of a process that was killed as it wrote
            with contextlib.suppress(OSError):
                partial.unlink()
        stored = memoryview((_cache_folder() / name).read_bytes())
    except (OSError, RuntimeError):
        return None
    return _cache_folder() / name if stored[-_SEAL_BYTES:] == _seal(stored[:-_SEAL_BYTES]) else None


def _built_graph(model: NerModel, weight_bits: int | None, name: str) -> Path | bytes:
    """The cached file if it can be written, since a session that is given bytes keeps them for life."""
    from notesieve.consumer.ner.backends.onnx_graph import build_graph

    graph: bytes = build_graph(read_bert(model), weight_bits).SerializeToString()
    try:
        _cache_folder().mkdir(parents=True, exist_ok=True)
        partial = _cache_folder() / f"{name}.{os.urandom(8).hex()}"
        try:
            with partial.open("wb") as file:
                file.writelines([graph, _seal(graph)])
            return partial.replace(_cache_folder() / name)
        finally:
            partial.unlink(missing_ok=True)
    except (OSError, RuntimeError):  # with no writable home, every start builds it
        return graph


def _seal(graph: bytes | memoryview) -> bytes:
    return _SEAL_OPENING + hashlib.sha256(graph).hexdigest().encode()


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "notesieve" / "onnx"
