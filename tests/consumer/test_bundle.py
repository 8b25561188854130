import json
import shutil

import pytest

from notesieve.consumer.bundle import DEFAULT_BUNDLE, Bundle
from notesieve.consumer.bundle.writing import write_bundle
from notesieve.shared.errors import BundleError


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_copy_is_the_same_bundle(folder, pipeline):
    assert Bundle.open(folder).id == pipeline.bundle.id


def test_the_default_weights_are_float16_and_under_50_mb():
    from safetensors.numpy import load_file

    path = DEFAULT_BUNDLE / "ner" / "model.safetensors"
    assert path.stat().st_size < 50_000_000
    assert {weight.dtype.name for weight in load_file(path).values()} == {"float16"}


@pytest.mark.parametrize("name", ["manifest.json", "tree.json", "ner/model.safetensors", "ner/lexicon.safetensors"])
def test_a_truncated_file_is_refused_by_name(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(BundleError, match=f"{name} is truncated"):
        Bundle.open(folder)


def test_a_missing_file_is_refused_by_name(folder):
    (folder / "tree.json").unlink()
    with pytest.raises(BundleError, match=r"tree\.json can't be read"):
        Bundle.open(folder)


def test_an_altered_manifest_is_refused(folder):
    edit_manifest(folder, budget=0.5)
    with pytest.raises(BundleError, match="altered"):
        Bundle.open(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    edit_manifest(folder, format_version=2, labels=None)
    with pytest.raises(BundleError, match="upgrade notesieve"):
        Bundle.open(folder)


def test_a_tree_refuses_another_ner_model(folder, pipeline):
    manifest = pipeline.bundle.manifest
    files = {name: (folder / name).read_bytes() for name in manifest.files}
    files["ner/model.safetensors"] = files["ner/model.safetensors"][:-2] + b"\x01\x01"
    write_bundle(folder, manifest, files)
    with pytest.raises(BundleError, match="fitted for another NER model"):
        Bundle.open(folder)


def test_a_models_folder_is_not_taken_for_a_bundle(folder):
    with pytest.raises(BundleError, match="`notesieve fit` writes one"):
        Bundle.open(folder / "ner")


def test_overwriting_a_bundle_removes_its_old_files_and_no_others(folder, pipeline):
    (folder / "mine.txt").write_text("kept")
    manifest = pipeline.bundle.manifest
    write_bundle(folder, manifest, {n: (folder / n).read_bytes() for n in manifest.files if "lexicon" not in n})
    assert not (folder / "ner" / "lexicon.safetensors").exists()
    assert (folder / "mine.txt").exists()
