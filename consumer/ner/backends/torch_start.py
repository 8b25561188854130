"""Puts the back ends `torch` and `torch-packed` together, for a CPU or for a GPU."""

import logging

import torch

from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.backends.bert import Unsupported
from notesieve.consumer.ner.backends.probe import Probe
from notesieve.consumer.ner.backends.streams import Streams
from notesieve.consumer.ner.backends.torch_batches import Forward, PackedBatches, TorchBatches, torch_reader
from notesieve.consumer.ner.backends.torch_graphs import graphed
from notesieve.consumer.ner.backends.torch_packed import PackedForward
from notesieve.consumer.ner.model import NerModel

logger = logging.getLogger(__name__)

_GPU_BATCH_TOKENS = 32_768


def torch_on_cpu(name: str, model: NerModel, threads: int, batch_tokens: int | None) -> Backend:
    torch.set_num_threads(threads)
    packed, device = name == "torch-packed", torch.device("cpu")
    forward = PackedForward(model, device) if packed else _padded(model, device)
    if not batch_tokens:
        return Streams(name, torch_reader(forward), threads)
    return (PackedBatches if packed else TorchBatches)(name, forward, batch_tokens)


def torch_on_gpu(name: str, model: NerModel, gpu: str, batch_tokens: int | None, probe: Probe) -> Backend:
    torch.set_num_threads(1)  # the host only copies, and more threads would spin on the cores that prepare notes
    full_name, device, budget = f"{name}-cuda-fp16", torch.device(gpu), batch_tokens or _GPU_BATCH_TOKENS
    if name != "torch-packed":
        return TorchBatches(full_name, _padded(model, device), budget)
    forward = PackedForward(model, device)
    eager = PackedBatches(full_name, forward, budget)
    probe.check(eager)  # so that a fault of the encoder's is not blamed on the graphs
    try:
        return graphed(full_name, forward, budget, model.framing.longest, probe)
    except (Unsupported, RuntimeError) as reason:
        # As text: a log record that held the error would hold the graphs' memory too.
        logger.warning("CUDA graphs can't be used, so kernels will be launched one by one: %s", str(reason))
        return eager


def _padded(model: NerModel, device: torch.device) -> Forward:
    from notesieve.consumer.ner.backends.torch_padded import PaddedForward  # transformers takes seconds to import

    return PaddedForward(model, device)
