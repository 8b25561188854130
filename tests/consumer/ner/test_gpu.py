"""The GPU's paths. A test that takes `gpu` runs against stand-ins on a CPU, and again on a card if there is one."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file, save_file

from notesieve.consumer.arrays import bounds_of
from notesieve.consumer.ner.backends import torch_attention, torch_packed, torch_padded
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend, reference_probe
from notesieve.consumer.ner.backends.torch_batches import MOST_WINDOWS, PackedBatches, TorchBatches
from notesieve.consumer.ner.backends.torch_graphs import Replays, buckets
from notesieve.consumer.ner.backends.torch_padded import PaddedForward
from notesieve.consumer.ner.backends.torch_start import torch_on_gpu
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.tokens import SHAPE_COUNT
from notesieve.consumer.ner.windows import Windows, packed_batches
from notesieve.consumer.pipeline import Pipeline
from notesieve.shared.events import Note
from tests.support import cuda
from tests.support.models import tiny_tagger

TAGS = ["O", "B-drug", "I-drug"]
BUDGET = 1024
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def windows_of(lengths, seed=0):
    ids = np.random.default_rng(seed).integers(5, 2000, sum(lengths))
    return Windows(ids, ids % SHAPE_COUNT, bounds_of(lengths))


def assert_agrees(backend, model, probe, windows):
    logits = backend.logits(windows)
    expected = choose_backend(model, Runtime("cpu", "torch", 1, 4096), probe).logits(windows)
    assert logits.dtype == np.float32
    np.testing.assert_allclose(logits, expected, atol=0.05)


@pytest.fixture(scope="module")
def tokenizer(pipeline):
    return transformers.AutoTokenizer.from_pretrained(pipeline.bundle.model.folder)


@pytest.fixture
def tiny(tokenizer, tmp_path):
    def make(config_class=transformers.BertConfig, **config):
        if config_class is transformers.BertConfig:
            config |= {"notesieve": {"word_shapes": True}, "type_vocab_size": SHAPE_COUNT}
        folder = tiny_tagger(tmp_path / "model", tokenizer, config_class, TAGS, **config)
        weights, rng = load_file(folder / "model.safetensors"), np.random.default_rng(0)
        # A fresh model's biases are all zero, which would hide any mistake in moving them.
        for name in filter(lambda name: name.endswith("bias"), weights):
            weights[name] = rng.normal(0, 0.2, weights[name].shape).astype(np.float32)
        save_file(weights, folder / "model.safetensors", {"format": "pt"})
        model = NerModel.open(folder)
        return model, reference_probe(model, threads=1)

    return make


@contextmanager
def simulated(monkeypatch, kernel):
    cuda.simulate_graphs(monkeypatch)
    monkeypatch.setattr(torch_packed, "attention_on", lambda device: kernel)
    monkeypatch.setattr(torch_packed, "precision_on", lambda device: torch.float16)
    with cuda.attention_kernels():
        yield "cpu"


@pytest.fixture(params=["flash", "memory_efficient", pytest.param("card", marks=[pytest.mark.gpu, needs_gpu])])
def gpu(request, monkeypatch):
    if request.param == "card":
        yield f"cuda:{torch.cuda.device_count() - 1}"
    else:
        with simulated(monkeypatch, getattr(torch_attention, request.param)) as device:
            yield device


@pytest.mark.parametrize("activation", ["gelu", "relu"])
def test_graphs_agree_with_transformers_whatever_came_before(tiny, gpu, activation):
    model, probe = tiny(hidden_act=activation)
    backend, longest = torch_on_gpu("torch-packed", model, gpu, BUDGET, probe), model.framing.longest
    assert isinstance(backend.forward, Replays)
    full, many_batches, many_windows = [128] * 8, [longest, 3, 77, 129] * 9, [3] * 70
    for seed, lengths in enumerate([full, [3], many_batches, [longest], many_windows, [128, 128, 3]]):
        assert_agrees(backend, model, probe, windows_of(lengths, seed))


def test_threads_that_share_the_graphs_get_their_own_logits(tiny, gpu):
    model, probe = tiny()
    backend = torch_on_gpu("torch-packed", model, gpu, BUDGET, probe)
    work = [windows_of([60] * (1 + seed % 9), seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(backend.logits, work))
    for windows, logits in zip(work, together, strict=True):
        np.testing.assert_array_equal(logits, backend.logits(windows))


@pytest.mark.parametrize("faulty", [0, 2])
def test_one_graph_that_fails_the_probe_falls_back_loudly(tiny, monkeypatch, caplog, faulty):
    model, probe = tiny()
    replay = cuda.Graph.replay
    monkeypatch.setattr(cuda.Graph, "replay", lambda graph: graph is graph.pool[faulty] or replay(graph))
    with simulated(monkeypatch, torch_attention.flash) as device:
        backend = torch_on_gpu("torch-packed", model, device, BUDGET, probe)
        assert "CUDA graphs can't be used" in caplog.text and "on the probe batch" in caplog.text
        assert_agrees(backend, model, probe, windows_of([50] * 30))


@pytest.mark.parametrize(("capability", "kernel"), [((7, 5), "memory_efficient"), ((8, 0), "flash"), ((9, 0), "flash")])
def test_flash_is_chosen_on_the_cards_that_have_it(monkeypatch, capability, kernel):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert torch_attention.attention_on(torch.device("cuda:0")) is getattr(torch_attention, kernel)


@pytest.mark.parametrize("budget", [1, 146, 1000, 32_768, 4_000_000])
def test_every_batch_has_a_bucket_whose_windows_cover_it(budget):
    sizes, rng = buckets(budget, longest=146), np.random.default_rng(budget)
    assert len(sizes) <= 16 and sizes[-1].tokens == max(budget, 146)
    windows = windows_of([*rng.integers(3, 147, 1500), *[3] * 1000, 146])
    for batch in packed_batches(windows, sizes[-1].tokens, sizes[-1].windows):
        bucket = next(bucket for bucket in sizes if bucket.holds(batch))
        inputs = bucket.filled(batch)
        bounds = inputs[2 * bucket.tokens :]
        assert len(inputs) == len(bucket.filled(windows_of([3])))
        assert bounds[-1] == bucket.tokens and len(bounds) - 1 <= MOST_WINDOWS
        assert np.diff(bounds).min() >= 0 and np.diff(bounds).max() <= 146


def test_packed_batches_keep_their_order_and_count_only_real_tokens():
    made = packed_batches(windows_of([2, 7, 1, 12, 1, 1, 1, 1, 9]), token_budget=10, window_budget=3)
    assert [batch.lengths.tolist() for batch in made] == [[2, 7, 1], [12], [1, 1, 1], [1, 9]]


@pytest.mark.parametrize("batching", [TorchBatches, PackedBatches])
def test_a_batch_that_runs_out_of_memory_is_split_and_retried(batching):
    def forward(batch):
        if len(batch.ids) > 6:
            raise torch.OutOfMemoryError
        return torch.from_numpy(batch.ids)[:, None]

    backend, windows = batching("test", forward, 1000), windows_of([2, 4, 1, 3, 6])
    assert backend.logits(windows)[:, 0].tolist() == windows.ids.tolist()
    with pytest.raises(torch.OutOfMemoryError):
        backend.logits(windows_of([7]))


def test_the_padded_path_reads_nothing_back_and_leaves_cudnn_out(tiny):
    """Tensors on the meta device have no values, so reading one is an error."""
    model, _ = tiny()
    forward, cudnn_allowed = PaddedForward(model, torch.device("meta")), []
    forward.network.register_forward_pre_hook(lambda *_: cudnn_allowed.append(torch.backends.cuda.cudnn_sdp_enabled()))
    assert forward(windows_of([140, 3, 20])).shape == (163, len(TAGS))
    assert cudnn_allowed == [False]


@pytest.mark.parametrize("config_class", [transformers.BertConfig, transformers.ModernBertConfig])
def test_keeping_the_mask_spares_a_read_and_changes_no_logit(tiny, config_class):
    model, probe = tiny(config_class)
    forward = PaddedForward(model, torch.device("cpu"))
    torch_padded._always_mask(forward.network)
    with cuda.Graph():  # which refuses any read
        forward(probe.windows)
    assert_agrees(TorchBatches("test", forward, BUDGET), model, probe, windows_of([140, 3, 20]))


@needs_gpu
@pytest.mark.gpu
@pytest.mark.parametrize("name", ["torch-packed", "torch"])
def test_a_batch_is_queued_without_waiting_for_the_card(tiny, name):
    model, probe = tiny()
    backend = choose_backend(model, Runtime("cuda", name), probe)
    torch.cuda.set_sync_debug_mode("error")
    try:
        with torch.inference_mode():
            assert backend.forward(windows_of([140, 3, 20])).is_cuda
    finally:
        torch.cuda.set_sync_debug_mode("default")


@needs_gpu
@pytest.mark.gpu
@pytest.mark.parametrize(("backend", "name"), [("auto", "torch-packed-cuda-fp16"), ("torch", "torch-cuda-fp16")])
def test_the_gpu_finds_what_float32_finds(invented_rows, caplog, backend, name):
    def entities(pipeline):
        results = pipeline.process([Note.model_validate(row) for row in invented_rows[:60]]).results
        return {(result.note.note_id, e.start, e.end, e.label) for result in results for e in result.entities}

    on_gpu = Pipeline.load(backend=backend)
    assert on_gpu.backend == name and "can't be used" not in caplog.text
    expected = entities(Pipeline.load(device="cpu", backend="onnx"))
    assert len(entities(on_gpu) ^ expected) <= 0.01 * len(expected)


def test_a_failed_capture_falls_back_loudly(tiny, gpu, monkeypatch, caplog):
    """This comes last, as a spoilt capture can spoil later ones in the same process."""

    encode = torch_packed.PackedForward.encode

    def waiting_encode(self, inputs, tokens, longest):
        inputs[0].item()  # which no capture allows
        return encode(self, inputs, tokens, longest)

    monkeypatch.setattr(torch_packed.PackedForward, "encode", waiting_encode)
    model, probe = tiny()
    backend = torch_on_gpu("torch-packed", model, gpu, BUDGET, probe)
    assert "CUDA graphs can't be used" in caplog.text
    assert_agrees(backend, model, probe, windows_of([model.framing.longest, 3, 77] * 9))
