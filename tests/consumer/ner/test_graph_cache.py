from pathlib import Path

import pytest

from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend

TINY = Path(__file__).parents[2] / "released" / "stored" / "fitted"


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    bundle = Bundle.open(TINY)
    return lambda: choose_backend(bundle.model, Runtime("cpu", "onnx"), bundle.probe)


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_graph_whose_weights_are_damaged_is_built_again(start, tmp_path):
    start()
    [graph] = files(tmp_path)
    whole = graph.read_bytes()
    middle = len(whole) // 2
    graph.write_bytes(whole[:middle] + bytes(64) + whole[middle + 64 :])
    assert graph.read_bytes() != whole
    start()
    assert graph.read_bytes() == whole


def test_what_a_killed_build_left_is_removed(start, tmp_path):
    start()
    [graph] = files(tmp_path)
    graph.with_name(f"{graph.name}.0123456789abcdef").write_bytes(b"half")
    start()
    assert files(tmp_path) == [graph]


def test_a_write_that_fails_leaves_nothing(start, tmp_path, monkeypatch):
    def full(*_):
        raise OSError("no space left")

    monkeypatch.setattr(Path, "replace", full)
    assert start().name == "onnx"
    assert files(tmp_path) == []
