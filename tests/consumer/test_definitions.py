from pathlib import Path

import pytest

from notesieve.consumer.bundle import Bundle
from notesieve.consumer.bundle.definitions import read_definitions
from notesieve.shared.errors import ConfigError

ROOT = Path(__file__).parents[2]
LABELS = ("drug", "device")
DEVICE = '[[types]]\r\nlabel = "device"\r\nmeaning = "A “machine” – or an implant."\r\nexamples = ["new [stent]"]\r\n'


def test_the_default_bundle_defines_every_type_as_its_recipe_does(pipeline):
    bundle = pipeline.bundle
    assert bundle.definitions == read_definitions(ROOT / "recipes/default/definitions.toml", bundle.labels)
    assert all(each.meaning and each.span and each.examples for each in bundle.definitions.types)


def test_a_bundle_without_definitions_still_lists_its_types():
    bundle = Bundle.open(ROOT / "tests/released/stored/repaired")
    assert [(each.label, each.meaning) for each in bundle.definitions.types] == [(name, "") for name in bundle.labels]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_may_define_some_types_and_reads_alike_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "types.toml").write_bytes(DEVICE.encode(encoding))
    drug, device = read_definitions(tmp_path / "types.toml", LABELS).types
    assert (drug.label, drug.meaning) == ("drug", "")
    assert (device.meaning, device.examples) == ("A “machine” – or an implant.", ["new [stent]"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "defines no type"),
        ("label: device", "is not TOML.*line 1"),
        (DEVICE * 2, "defines 'device' twice"),
        (DEVICE.replace("device", "Device"), r"none of the model's types \(drug, device\)"),
        (DEVICE.replace("meaning", "meening"), "types.0.meening"),
        ("#" * 50_001, "over 50,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "types.toml").write_bytes(content.encode())
    with pytest.raises(ConfigError, match=cause):
        read_definitions(tmp_path / "types.toml", LABELS)
