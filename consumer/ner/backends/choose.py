"""Picks the fastest back end that is available here and agrees with the reference."""

import logging
from dataclasses import dataclass

from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.backends.bert import Unsupported
from notesieve.consumer.ner.backends.cores import usable_cores
from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.consumer.ner.backends.probe import FLOAT_TOLERANCE, Probe
from notesieve.consumer.ner.model import NerModel
from notesieve.shared.errors import BackendError, ConfigError
from notesieve.shared.light import install_advice

logger = logging.getLogger(__name__)

# Fastest first.
_ON_CPU = ("onnx-int8-static", "onnx-int8", "onnx", "torch")
_ON_GPU = ("torch-packed", "torch")

_INT8_TOLERANCE = 0.08


@dataclass(frozen=True)
class Runtime:
    """Where and how to run the encoder."""

    device: str = "auto"
    backend: str = "auto"
    threads: int | None = None
    batch_tokens: int | None = None


def choose_backend(model: NerModel, runtime: Runtime, probe: Probe) -> Backend:
    *preferred, (last, last_device) = _candidates(runtime)
    for name, device in preferred:
        try:
            return _checked(name, model, device, runtime, probe)
        except Unsupported as reason:
            logger.warning("the %s back end can't be used on %s, so a slower one will be: %s", name, device, reason)
    try:
        return _checked(last, model, last_device, runtime, probe)
    except Unsupported as reason:
        raise (BackendError if preferred else ConfigError)(f"the {last} back end can't be used: {reason}") from reason


def reference_probe(model: NerModel, threads: int | None = None) -> Probe:
    return Probe.record(model, _start_on_cpu("torch", model, Runtime(threads=threads)))


def _candidates(runtime: Runtime) -> list[tuple[str, str]]:
    """Lists the back ends to try, each with its device."""
    if runtime.backend in _ON_CPU and runtime.backend not in _ON_GPU and runtime.device == "auto":
        return [(runtime.backend, "cpu")]  # without starting a GPU that it would not use
    device = resolve_device(runtime.device)
    if runtime.backend == "auto":
        on_gpu = [(name, device) for name in _ON_GPU if device != "cpu"]
        return on_gpu + [(name, "cpu") for name in _ON_CPU if runtime.device in ("auto", "cpu")]
    if runtime.backend in _ON_GPU or (runtime.backend in _ON_CPU and device == "cpu"):
        return [(runtime.backend, device)]
    known = ", ".join(dict.fromkeys(_ON_CPU + _ON_GPU))
    raise ConfigError(f"no back end {runtime.backend!r} for this device: there are {known}; onnx runs on a CPU")


def _checked(name: str, model: NerModel, device: str, runtime: Runtime, probe: Probe) -> Backend:
    try:
        if device == "cpu":
            backend = _start_on_cpu(name, model, runtime)
        else:
            from notesieve.consumer.ner.backends.torch_start import torch_on_gpu

            backend = torch_on_gpu(name, model, device, runtime.batch_tokens, probe)
        probe.check(backend, _INT8_TOLERANCE if "int8" in name else FLOAT_TOLERANCE)
    except (ImportError, RuntimeError) as failure:  # such as a GPU with no room for the weights
        raise Unsupported(install_advice(failure) or f"it failed to start ({failure})") from failure
    return backend


def _start_on_cpu(name: str, model: NerModel, runtime: Runtime) -> Backend:
    threads = runtime.threads or usable_cores()
    if name.startswith("onnx"):
        from notesieve.consumer.ner.backends.onnx_session import onnx_on_cpu

        return onnx_on_cpu(name, model, threads)

    from notesieve.consumer.ner.backends.torch_start import torch_on_cpu

    return torch_on_cpu(name, model, threads, runtime.batch_tokens)
