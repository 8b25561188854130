import logging
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file, save_file

from notesieve.consumer.ner.backends import onnx_graph, onnx_session
from notesieve.consumer.ner.backends.cache import CachedBackend
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend, reference_probe
from notesieve.consumer.ner.backends.cores import has_matrix_unit, usable_cores
from notesieve.consumer.ner.backends.torch_batches import TorchBatches
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.windows import Windows
from notesieve.shared.errors import BundleError, ConfigError
from tests.support.models import tiny_tagger

TAGS = ["O", "B-drug", "I-drug"]
FAMILIES = {
    "bert": ("wordpiece", transformers.BertConfig, {}),
    "distilbert": ("wordpiece", transformers.DistilBertConfig, {"hidden_dim": 64}),
    "roberta": ("bpe", transformers.RobertaConfig, {}),
    "xlm-roberta": ("unigram", transformers.XLMRobertaConfig, {}),
    "electra": ("wordpiece", transformers.ElectraConfig, {}),
}


@pytest.fixture
def tiny(tokenizers, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def make(family, folder=None, **changes):
        kind, config_class, config = FAMILIES[family]
        config = config | changes
        model = NerModel.open(
            tiny_tagger(tmp_path / (folder or family), tokenizers[kind], config_class, TAGS, **config)
        )
        return model, reference_probe(model, threads=1)

    return make


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "xlm-roberta"])
def test_onnx_packed_and_padded_batches_agree_with_transformers(tiny, family):
    model, probe = tiny(family)
    for name in ("onnx", "torch-packed", "torch"):
        backend = choose_backend(model, Runtime("cpu", name, threads=1, batch_tokens=4096), probe)
        np.testing.assert_allclose(backend.logits(probe.windows), probe.logits, atol=1e-4)


@pytest.mark.parametrize("activation", ["gelu", "relu"])
def test_every_fast_path_applies_the_models_activation(tiny, activation):
    model, probe = tiny("bert", hidden_act=activation)
    _, other = tiny("bert", hidden_act={"gelu": "relu", "relu": "gelu"}[activation], folder="other")
    for name in ("onnx", "torch-packed", "onnx-int8", "onnx-int8-static"):
        backend = choose_backend(model, Runtime("cpu", name, threads=1), probe)
        assert probe.error_of(backend) < other.error_of(backend) / 2


def test_another_activation_is_left_to_torch(tiny):
    model, probe = tiny("bert", hidden_act="silu")
    assert choose_backend(model, Runtime("cpu", threads=1), probe).name == "torch"


@pytest.mark.parametrize("activation", ["gelu", "relu"])
def test_windows_that_share_a_static_call_get_the_very_logits_that_they_get_alone(tiny, activation):
    model, probe = tiny("bert", hidden_act=activation)
    backend, chance = choose_backend(model, Runtime("cpu", "onnx-int8-static"), probe), np.random.default_rng(0)
    rows = [chance.integers(1000, 9000, length) for length in chance.choice([3, 4, 17, 31, 64, 146], 90)]
    alone = np.concatenate([backend.logits(windows_of(row)) for row in rows])
    np.testing.assert_array_equal(backend.logits(windows_of(*rows)), alone)


def test_the_graph_for_amx_is_kept_apart_and_gives_the_very_same_logits(tiny, tmp_path, monkeypatch):
    model, probe = tiny("bert", hidden_act="relu")
    logits = []
    for flags in ("avx2 avx512_vnni", "avx512_vnni amx_tile amx_int8"):
        (cpuinfo := tmp_path / "cpuinfo").write_text(f"flags : {flags}\n")
        monkeypatch.setattr(onnx_session, "has_matrix_unit", partial(has_matrix_unit, cpuinfo))
        logits.append(choose_backend(model, Runtime("cpu", "onnx-int8-static"), probe).logits(probe.windows))
    assert len({graph.read_bytes() for graph in (tmp_path / "cache").rglob("*.onnx")}) == 2
    np.testing.assert_array_equal(*logits)


def test_another_architecture_falls_back_to_torch_and_says_why(tiny, caplog):
    model, probe = tiny("electra")
    with caplog.at_level(logging.WARNING):
        assert choose_backend(model, Runtime("cpu", threads=1), probe).name == "torch"
    assert "the architecture 'electra'" in caplog.text
    with pytest.raises(ConfigError, match="the architecture 'electra'"):
        choose_backend(model, Runtime("cpu", "onnx-int8"), probe)


def test_a_fast_path_that_fails_the_probe_falls_back_loudly(tiny, monkeypatch, caplog):
    model, probe = tiny("bert")
    monkeypatch.setattr(onnx_graph, "_WEIGHT_BITS", 2)
    with caplog.at_level(logging.WARNING):
        assert choose_backend(model, Runtime("cpu"), probe).name == "onnx"
    assert "differ from the reference's" in caplog.text


def test_the_graph_is_built_once_and_again_only_if_damaged(tiny, tmp_path, monkeypatch):
    model, probe = tiny("bert")
    builds, build = [], onnx_session._built_graph
    monkeypatch.setattr(onnx_session, "_built_graph", lambda *arguments: builds.append(1) or build(*arguments))
    for _ in range(2):
        choose_backend(model, Runtime("cpu", "onnx"), probe)
    assert len(builds) == 1
    next((tmp_path / "cache").rglob("*.onnx")).write_bytes(b"damaged")
    assert choose_backend(model, Runtime("cpu", "onnx"), probe).name == "onnx"
    assert len(builds) == 2


def test_the_graph_is_served_from_memory_when_the_cache_cannot_be_written(tiny, tmp_path):
    model, probe = tiny("bert")
    (tmp_path / "cache").write_text("a file, where a folder is needed")
    backend = choose_backend(model, Runtime("cpu", "onnx"), probe)
    np.testing.assert_allclose(backend.logits(probe.windows), probe.logits, atol=1e-4)


def test_weights_saved_in_shards_are_read_whole(tiny):
    model, probe = tiny("bert")
    network = transformers.AutoModelForTokenClassification.from_pretrained(model.folder)
    network.save_pretrained(model.folder, max_shard_size="20KB")
    (model.folder / "model.safetensors").unlink(missing_ok=True)
    assert len(list(model.folder.glob("model-*.safetensors"))) > 1
    backend = choose_backend(NerModel.open(model.folder), Runtime("cpu", "onnx"), probe)
    np.testing.assert_allclose(backend.logits(probe.windows), probe.logits, atol=1e-4)


def test_layer_norms_saved_as_gamma_and_beta_are_read(tiny):
    model, probe = tiny("bert")
    path = model.folder / "model.safetensors"
    renamed = {
        name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): weight
        for name, weight in load_file(path).items()
    }
    save_file(renamed, path)
    backend = choose_backend(NerModel.open(model.folder), Runtime("cpu", "onnx"), probe)
    np.testing.assert_allclose(backend.logits(probe.windows), probe.logits, atol=1e-4)


def test_pickled_weights_are_refused(tiny):
    model, _ = tiny("bert")
    (model.folder / "model.safetensors").rename(model.folder / "pytorch_model.bin")
    with pytest.raises(BundleError, match="pickled weights are not read"):
        NerModel.open(model.folder)


def test_a_models_own_code_is_never_run(tiny, tmp_path):
    model, _ = tiny("bert")
    (model.folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = model.folder / "config.json"
    auto_map = '"auto_map": {"AutoConfig": "custom.C", "AutoModelForTokenClassification": "custom.M"}'
    config.write_text(config.read_text().replace('"model_type": "bert"', f'"model_type": "custom", {auto_map}'))
    with pytest.raises(BundleError):
        reference_probe(NerModel.open(model.folder))
    assert not (tmp_path / "ran").exists()


def windows_of(*rows):
    ids = np.concatenate(rows)
    return Windows(ids, np.zeros_like(ids), np.cumsum([0, *map(len, rows)]))


def test_the_cache_computes_a_window_once_and_drops_the_least_recently_used():
    computed = []

    def forward(batch):
        computed.append(batch.ids[0])
        return torch.from_numpy(batch.ids + 100 * batch.types)[:, None]

    cache = CachedBackend(TorchBatches("test", forward, 1), capacity_bytes=700)  # room for two
    assert cache.logits(windows_of([1], [2], [1]))[:, 0].tolist() == [1, 2, 1]
    for ids in ([3], [1], [2]):
        assert cache.logits(windows_of(ids))[:, 0].tolist() == ids
    assert computed == [1, 2, 3, 2]
    assert (cache.hits, cache.misses) == (2, 4)
    assert cache.logits(replace(windows_of([2]), types=np.array([1])))[0, 0] == 102


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "50000 100000\n"}, True),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, True),
        ({"cpu.max": "max 100000\n"}, False),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_a_containers_cpu_quota_limits_the_threads(tmp_path, monkeypatch, files, limited):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == (1 if limited else 64)
