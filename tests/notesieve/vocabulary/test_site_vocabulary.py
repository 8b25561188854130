import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from notesieve.cli.vocabulary import vocabulary
from notesieve.consumer.annotators.concepts import Concepts
from notesieve.shared.errors import ConfigError
from notesieve.vocabulary.build import build_vocabulary
from tests.support.concepts import last

CSV = """system,code,name,synonyms,label
LOCAL,D1,osimertinib,,medication
LOCAL,D2,piperacillin,,medication
LOCAL,P1,Hypertension,raised pressure|cold,problem
LOCAL,P1,pressure disease,,problem
LOCAL,P2,Common cold,cold,problem
LOCAL,P3,Multiple sclerosis,MS,
MeSH,X1,Fever,,
"""
CONCEPT = """\
concept_id|concept_name|domain_id|vocabulary_id|concept_class_id|standard_concept|concept_code|invalid_reason
1|Hypertensive disorder|Condition|SNOMED|Disorder|S|101|
2|Hypertension|Condition|SNOMED|Disorder||102|U
3|Hypertension|Condition|ICD10CM|3-char billing code||I10|
4|ondansetron|Drug|RxNorm|Ingredient|S|26225|
5|Zofran|Drug|RxNorm|Brand Name||196474|
6|"Hot" nodule|Condition|SNOMED|Disorder|S|106|
7|Ferritin|Measurement|LOINC|Lab Test|S|107-1|
8|Ferritin|Observation|SNOMED|Substance|S|108|
"""
SYNONYM = """concept_id|concept_synonym_name|language_concept_id
1|Hypertension|4180186
1|Fieber|4182504
"""


def from_csv(tmp_path, text, **options):
    (tmp_path / "names.csv").write_text(text, encoding="utf-8")
    build_vocabulary([tmp_path / "names.csv"], tmp_path / "out", **options)
    return Concepts(tmp_path / "out")


@pytest.fixture
def download(tmp_path):
    folder = tmp_path / "athena"
    folder.mkdir()
    (folder / "CONCEPT.csv").write_text(CONCEPT.replace("|", "\t"))
    (folder / "CONCEPT_SYNONYM.csv").write_text(SYNONYM.replace("|", "\t"))
    return folder


@pytest.mark.parametrize(
    ("note", "codes"),
    [
        ("[Tagrisso|medication]", ["D1"]),
        ("[HTN|problem]", ["P1"]),
        ("[Raised pressures|problem]", ["P1"]),
        ("[pressure disease|problem]", ["P1"]),
        ("[multiple sclerosis|problem]", ["P3"]),
        ("[osimertinib|test]", []),
        ("[cold|problem]", []),
        ("[Zosyn|medication]", []),
        ("Rheumatic [MS|problem]", []),
    ],
)
def test_a_sites_names_are_reached_by_shorthand_and_brands_unless_in_doubt(tmp_path, note, codes):
    assert last(from_csv(tmp_path, CSV), note, "LOCAL") == codes


def test_a_site_wins_for_its_system_and_changes_the_digest(tmp_path):
    concepts = from_csv(tmp_path, CSV)
    assert last(concepts, "[fever|problem]", "MeSH") == ["X1"]
    assert last(concepts, "[fever|problem]", "ICD-10-CM") == ["R50.9"]
    assert len({concepts.digest, from_csv(tmp_path, CSV.replace("X1", "X2")).digest, Concepts().digest}) == 3


def test_an_open_vocabulary_outlives_a_new_build_in_its_folder(tmp_path):
    old = from_csv(tmp_path, CSV)
    new = from_csv(tmp_path, "code,name\n9,hypertension", system="LOCAL")
    assert [last(each, "[hypertension|problem]", "LOCAL") for each in (old, new)] == [["P1"], ["9"]]


@pytest.mark.parametrize("form", ["folder", "file", "zip"])
def test_athena_gives_each_vocabularys_code_and_the_standard_omop_id(tmp_path, download, form):
    archive = tmp_path / shutil.make_archive(str(tmp_path / "athena"), "zip", download)
    build_vocabulary([{"folder": download, "file": download / "CONCEPT.csv", "zip": archive}[form]], tmp_path / "out")
    concepts = Concepts(tmp_path / "out")

    def codes(note, *systems):
        return [code for system in (*systems, "OMOP") for code in last(concepts, note, system)]

    assert codes("[HTN|problem]", "SNOMED", "ICD-10-CM") == ["101", "I10", "1"]
    assert codes("[Zofran|medication]", "RxNorm") == ["26225", "4"]
    assert codes("[hot nodule|problem]", "SNOMED") == ["106", "6"]
    assert codes("[ferritin|test]", "LOINC", "SNOMED") == ["107-1", "7"]
    assert codes("[Fieber|problem]") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("code,name\n1,fever", "names.csv:2: no system"),
        ("system,code,name\nS,,fever", "names.csv:2: a row needs a code"),
        ("system,code,name\nS,1.07E+16,fever", "rounded"),
        ("system,code,name\nS,1E+16,fever", "rounded"),
        ("system,code,name,label\nS,1,fever,colour", "the label must be"),
        ("system,code,name\n", "no name"),
        ("id,term\n1,fever", "needs a header"),
    ],
)
def test_a_bad_csv_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=cause):
        from_csv(tmp_path, text)


def test_a_download_that_was_cut_short_is_refused(tmp_path, download):
    (download / "CONCEPT.csv").write_text(CONCEPT.replace("|", "\t")[:-20])
    with pytest.raises(ConfigError, match=r"CONCEPT\.csv:9: "):
        build_vocabulary([download], tmp_path / "out")


def test_a_zip_file_that_is_damaged_inside_is_refused(tmp_path, download):
    archive = Path(shutil.make_archive(str(tmp_path / "athena"), "zip", download))
    head, name, rest = archive.read_bytes().partition(b"CONCEPT.csv")
    archive.write_bytes(head + name + b"\xff" + rest[1:])
    with pytest.raises(ConfigError, match="no sound ZIP file"):
        build_vocabulary([archive], tmp_path / "out")


@pytest.mark.parametrize(("file", "cause"), [("names.marisa", "damaged"), ("vocabulary.json", "not a vocabulary")])
def test_a_damaged_vocabulary_is_refused(tmp_path, file, cause):
    from_csv(tmp_path, CSV)
    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    (tmp_path / "copy" / file).write_bytes((tmp_path / "out" / file).read_bytes()[:100])
    with pytest.raises(ConfigError, match=cause):
        Concepts(tmp_path / "copy")


def test_a_folder_that_is_no_vocabulary_is_refused(download):
    with pytest.raises(ConfigError, match="`notesieve vocabulary` wrote"):
        Concepts(download)


def test_the_command_counts_concepts_and_ambiguous_names(tmp_path):
    (tmp_path / "names.csv").write_text(CSV)
    app = typer.Typer()
    app.command()(vocabulary)
    lines = CliRunner().invoke(app, [str(tmp_path / "names.csv"), "--out", str(tmp_path / "out")]).output.splitlines()
    assert lines[:2] == ["LOCAL: 5 concepts", "MeSH: 1 concepts"]
    assert lines[2].endswith(": 1")
