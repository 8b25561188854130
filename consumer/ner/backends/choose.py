"""Picks the fastest back end that is available here and agrees with the reference."""

import ctypes
import logging
import re
from dataclasses import dataclass

from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.backends.bert import Unsupported
from notesieve.consumer.ner.backends.cores import usable_cores
from notesieve.consumer.ner.backends.probe import Probe
from notesieve.consumer.ner.backends.streams import Streams
from notesieve.consumer.ner.model import NerModel
from notesieve.shared.errors import BackendError, ConfigError
from notesieve.shared.light import FULL_INSTALL, install_advice

logger = logging.getLogger(__name__)

# Fastest first.
_ON_CPU = ("onnx-int8", "onnx", "torch")
_ON_GPU = ("torch-packed", "torch")

_INT8_TOLERANCE, _FLOAT_TOLERANCE = 0.08, 0.02
_GPU_BATCH_TOKENS = 32_768


@dataclass(frozen=True)
class Runtime:
    """Where and how to run the encoder."""

    device: str = "auto"
    backend: str = "auto"
    threads: int | None = None
    batch_tokens: int | None = None


def choose_backend(model: NerModel, runtime: Runtime, probe: Probe) -> Backend:
    device = resolve_device(runtime.device)
    if runtime.backend == "auto":
        *preferred, last = _ON_CPU if device == "cpu" else _ON_GPU
    elif runtime.backend in _ON_GPU or (runtime.backend in _ON_CPU and not runtime.device.startswith("cuda")):
        preferred, last = [], runtime.backend
    else:
        known = ", ".join(dict.fromkeys(_ON_CPU + _ON_GPU))
        raise ConfigError(f"no back end {runtime.backend!r} for this device: there are {known}; onnx runs on a CPU")

    for name in preferred:
        try:
            return _checked(name, model, device, runtime, probe)
        except Unsupported as reason:
            logger.warning("the %s back end can't be used, so a slower one will be: %s", name, reason)
    try:
        return _checked(last, model, device, runtime, probe)
    except Unsupported as reason:
        raise (BackendError if preferred else ConfigError)(f"the {last} back end can't be used: {reason}") from reason


def reference_probe(model: NerModel, threads: int | None = None) -> Probe:
    return Probe.record(model, _start("torch", model, "cpu", Runtime(threads=threads)))


def resolve_device(device: str) -> str:
    """Return `cpu` or `cuda:N`. Only `auto` falls back to the CPU."""
    asked = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", device)
    if not asked:
        raise ConfigError(f"the device must be auto, cpu, cuda or cuda:N, not {device!r}")
    if device == "cpu":
        return device
    try:
        index, count = int(asked[1] or 0), _gpu_count()
    except ModuleNotFoundError as missing:
        if device != "auto":
            raise ConfigError(f"the device {device} needs {missing.name}: {FULL_INSTALL}") from None
        logger.warning("the CPU will be used, as this machine's GPU needs %s: %s", missing.name, FULL_INSTALL)
        return "cpu"
    if index < count:
        return f"cuda:{index}"
    if device == "auto":
        return "cpu"
    raise ConfigError(f"the device {device} was asked for, but this machine has {count} usable CUDA devices")


def _gpu_count() -> int:
    for driver in ("libcuda.so.1", "nvcuda.dll"):
        try:
            ctypes.CDLL(driver)  # with no driver there is no need to spend seconds importing torch
        except OSError:
            continue
        import torch

        return torch.cuda.device_count() if torch.cuda.is_available() else 0
    return 0


def _checked(name: str, model: NerModel, device: str, runtime: Runtime, probe: Probe) -> Backend:
    try:
        backend = _start(name, model, device, runtime)
        error = probe.error_of(backend)
    except (ImportError, RuntimeError) as failure:  # such as a GPU too old for the attention kernel
        raise Unsupported(install_advice(failure) or f"it failed to start ({failure})") from failure
    if error > (_INT8_TOLERANCE if name == "onnx-int8" else _FLOAT_TOLERANCE):
        raise Unsupported(f"its logits differ from the reference's by {error:.1%} on the probe batch")
    return backend


def _start(name: str, model: NerModel, device: str, runtime: Runtime) -> Backend:
    threads = runtime.threads or usable_cores()
    if name.startswith("onnx"):
        from notesieve.consumer.ner.backends.onnx_session import onnx_reader

        return Streams(name, onnx_reader(model, int8=name == "onnx-int8"), threads)

    import torch

    from notesieve.consumer.ner.backends.torch_batches import Forward, TorchBatches, torch_reader

    forward: Forward
    if name == "torch-packed":
        from notesieve.consumer.ner.backends.torch_packed import PackedForward

        forward = PackedForward(model, torch.device(device))
    else:
        from notesieve.consumer.ner.backends.torch_padded import PaddedForward

        forward = PaddedForward(model, torch.device(device))
    torch.set_num_threads(threads)
    if device == "cpu":
        budget = runtime.batch_tokens
        return TorchBatches(name, forward, budget) if budget else Streams(name, torch_reader(forward), threads)
    return TorchBatches(f"{name}-cuda-fp16", forward, runtime.batch_tokens or _GPU_BATCH_TOKENS)
