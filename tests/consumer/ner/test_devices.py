import ctypes

import pytest
import torch

from notesieve.consumer.ner.backends import devices, torch_start
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend
from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.consumer.pipeline import Pipeline
from notesieve.shared.errors import BackendError, ConfigError


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.fixture
def one_card(monkeypatch):
    monkeypatch.setattr(devices, "_has_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


def test_asking_for_a_missing_gpu_is_an_error():
    with pytest.raises(ConfigError, match="cuda:99 was asked for"):
        Pipeline.load(device="cuda:99")


def test_a_machine_with_no_driver_uses_the_cpu_quietly(monkeypatch, caplog):
    monkeypatch.setattr(ctypes, "CDLL", raising(OSError()))
    assert resolve_device("auto") == "cpu"
    assert not caplog.text


def test_a_driver_that_torch_cannot_use_is_named_in_a_warning(one_card, monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto") == "cpu"
    assert "the CPU will be used, as a GPU's driver is installed" in caplog.text


@pytest.mark.parametrize("kind", [RuntimeError, torch.cuda.DeferredCudaCallError])
def test_a_card_that_runs_no_kernel_is_passed_over_unless_it_was_asked_for(one_card, monkeypatch, caplog, kind):
    monkeypatch.setattr(torch, "ones", raising(kind("CUDA error: no kernel image is available\nSearch for it")))
    assert resolve_device("auto") == "cpu"
    assert "the CPU will be used" in caplog.text and "no kernel image" in caplog.text
    with pytest.raises(BackendError, match=r"cuda:0 \(CUDA error: no kernel image is available\)"):
        resolve_device("cuda")


def test_a_card_that_runs_no_back_end_is_passed_over_unless_it_was_asked_for(pipeline, one_card, monkeypatch, caplog):
    monkeypatch.setattr(devices, "_run_a_kernel", lambda gpu: None)
    monkeypatch.setattr(torch_start, "torch_on_gpu", raising(torch.OutOfMemoryError("CUDA out of memory")))
    model, probe = pipeline.bundle.model, pipeline.bundle.probe
    assert choose_backend(model, Runtime("auto", threads=1), probe).name == pipeline.backend
    assert "the torch back end can't be used on cuda:0" in caplog.text
    with pytest.raises(BackendError, match="CUDA out of memory"):
        choose_backend(model, Runtime("cuda"), probe)


def test_a_back_end_for_cpus_leaves_the_card_alone(pipeline, one_card, monkeypatch):
    started = []
    monkeypatch.setattr(devices, "_run_a_kernel", started.append)
    model, probe = pipeline.bundle.model, pipeline.bundle.probe
    assert choose_backend(model, Runtime("auto", "onnx-int8", threads=1), probe).name == "onnx-int8"
    assert not started
    with pytest.raises(ConfigError, match="onnx runs on a CPU"):
        choose_backend(model, Runtime("cuda", "onnx-int8"), probe)
