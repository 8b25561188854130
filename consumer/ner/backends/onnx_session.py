"""The CPU's fast paths: a graph in ONNX Runtime, built once and kept in a cache."""

import contextlib
import hashlib
import os
from pathlib import Path

from notesieve.consumer.ner.backends.bert import Unsupported, read_bert
from notesieve.consumer.ner.backends.cores import has_matrix_unit
from notesieve.consumer.ner.backends.onnx_runtime import feed, open_session
from notesieve.consumer.ner.backends.streams import Streams
from notesieve.consumer.ner.model import NerModel

# Enough to spread the cost of a call, and few enough for the activations to stay in a core's own cache.
_STATIC_BATCH_TOKENS = 384

# Part of the cached file's name: raise it when a graph changes.
_GRAPH_VERSION = 2

# A cached graph ends with its checksum, as the model's `doc_string`: these bytes open that field, for 64 digits.
_SEAL_OPENING = b"\x32\x40"
_SEAL_BYTES = len(_SEAL_OPENING) + 64


def onnx_on_cpu(backend: str, model: NerModel, threads: int) -> Streams:
    name = f"{model.fingerprint[:32]}-{backend}{'-amx' * has_matrix_unit()}-v{_GRAPH_VERSION}.onnx"
    try:
        session = open_session(_cached_graph(name) or _stored(_built_graph(backend, model), name))
    except Unsupported:
        raise
    except Exception as error:  # the runtime's errors share no base class
        raise Unsupported(f"ONNX Runtime could not load the graph ({error})") from error
    budget = _STATIC_BATCH_TOKENS if backend == "onnx-int8-static" else 0
    return Streams(backend, lambda ids, types: session.run(None, feed(ids, types))[0], threads, budget)


def _built_graph(backend: str, model: NerModel) -> bytes:
    from notesieve.consumer.ner.backends.onnx_graph import DynamicGraph, FloatGraph
    from notesieve.consumer.ner.backends.onnx_ranges import measure_ranges
    from notesieve.consumer.ner.backends.onnx_static import StaticGraph

    bert = read_bert(model)
    graph: FloatGraph
    if backend == "onnx-int8-static":
        graph = StaticGraph(bert, measure_ranges(model, bert), for_amx=has_matrix_unit())
    else:
        graph = DynamicGraph(bert) if backend == "onnx-int8" else FloatGraph(bert)
    built = graph.build()
    del bert, graph  # the weights, before a third copy is made
    return bytes(built.SerializeToString())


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


def _stored(graph: bytes, name: str) -> Path | bytes:
    """The cached file if it can be written, since a session that is given bytes keeps them for life."""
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
