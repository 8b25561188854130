import json
from xml.etree import ElementTree

import pytest
from lxml import html
from typer.testing import CliRunner

from notesieve.cli import app
from notesieve.consumer.results import Entity
from notesieve.corpora import Caveat, read_corpus
from notesieve.labelling import brat, label_studio
from notesieve.labelling.sheets import Sample, Sheet
from notesieve.shared.definitions import Definitions, TypeDefinition
from notesieve.shared.errors import ConfigError, CorpusError
from notesieve.shared.events import Note

TEXT = "\ufeff😀 Has\0 chest\r\npain. Takes <b>tamoxifen</b>."
SPANS = [(TEXT.index("chest"), TEXT.index(". Takes"), "problem"), (TEXT.index("tam"), TEXT.index("</b>"), "drug")]
MARKUP = '"><script>alert(1)</script> & more'


def sample_of(*labels, sheets=1):
    entities = [Entity.given(TEXT, *span) for span in SPANS]
    types = [TypeDefinition(label=label, meaning=MARKUP) for label in labels]
    made = [Sheet(f"note-{number}", Note(note_id="../n", text=TEXT), entities) for number in range(sheets)]
    return Sample(made, Definitions(rules=[MARKUP], types=types), prefilled_by="b")


def write(files, folder):
    for name, content in files:
        (folder / name).write_bytes(content.encode())


def spans_in(corpus):
    return [[(each.start, each.end, each.label) for each in note.mentions] for note in corpus.notes]


def test_tasks_count_only_once_they_are_submitted(tmp_path):
    write(label_studio.files(sample_of("problem", "drug")), tmp_path)
    with pytest.raises(CorpusError, match="no note has been labelled yet: tasks that nobody has submitted"):
        read_corpus(tmp_path / "tasks.json")
    (task,) = json.loads((tmp_path / "tasks.json").read_bytes())
    task["annotations"] = [{"result": task["predictions"][0]["result"], "lead_time": 9}]
    (tmp_path / "export.json").write_text(json.dumps([task]))
    corpus = read_corpus(tmp_path)
    assert spans_in(corpus) == [SPANS]
    assert corpus.report.counts == {Caveat.PREFILLED: 1}
    assert not corpus.report.skipped_files


def test_brat_notes_count_only_once_their_mark_is_deleted(tmp_path):
    write(brat.files(sample_of("problem", "drug", sheets=2)), tmp_path)
    with pytest.raises(CorpusError, match=r"no note has been labelled yet: .* UNCHECKED mark"):
        read_corpus(tmp_path)
    _, *lines = (tmp_path / "note-0.ann").read_text().splitlines()
    (tmp_path / "note-0.ann").write_text("\n".join(lines))
    corpus = read_corpus(tmp_path)
    assert spans_in(corpus) == [SPANS]
    assert corpus.report.counts == {Caveat.UNCHECKED: 1, Caveat.PREFILLED: 1}
    assert not corpus.report.skipped_files
    assert len(corpus.notes[0].text.encode("utf-16-le")) == 2 * len(TEXT)  # brat's page and server count alike


def test_types_and_definitions_stay_text():
    files = dict(label_studio.files(sample_of(MARKUP)))
    (label,) = ElementTree.fromstring(files["config.xml"]).iter("Label")
    assert (label.get("value"), label.get("hint")) == (MARKUP, MARKUP)
    page = html.fromstring(files["instructions.html"])
    assert not page.xpath("//script")
    assert page.text_content().count(MARKUP) == 3


def test_a_type_that_brat_cannot_name_is_refused():
    with pytest.raises(ConfigError, match="unlike 'side effect'"):
        list(brat.files(sample_of("side effect")))


@pytest.fixture
def run(tmp_path):
    notes = [{"note_id": f"../{n}", "patient_id": f"p{n % 4}", "text": f"Takes Zorblax, day {n}."} for n in range(12)]
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, notes)))

    def run(out, *flags):
        arguments = ["sample", tmp_path / "notes.jsonl", "--out", tmp_path / out, *flags]
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stderr

    return run


def test_the_command_fills_entities_in_and_warns(run, tmp_path):
    (tmp_path / "terms.csv").write_text("text,label\nZorblax,medication\n")
    told = run("a", "--count", 3, "--terms", tmp_path / "terms.csv", "--threads", 1)
    tasks = json.loads((tmp_path / "a/tasks.json").read_bytes())
    assert len(tasks) == 3
    for task in tasks:
        regions = [each["value"] for each in task["predictions"][0]["result"]]
        assert {"start": 6, "end": 13, "text": "Zorblax", "labels": ["medication"]} in regions
    assert "flatter" in told
    assert "patient data" in told
    assert "Zorblax" not in told
    assert "[pT3]" in (tmp_path / "a/config.xml").read_text(encoding="utf-8")


def test_a_second_sample_shares_no_patient_with_the_first(run, tmp_path):
    assert "flatter" not in run("a", "--count", 1, "--blank")
    told = run("b", "--count", 12, "--blank", "--format", "brat", "--exclude", tmp_path / "a")
    first, second = (json.loads((tmp_path / name / "drawn.json").read_bytes()) for name in "ab")
    assert len(second) == 9
    assert first["note-1"]["patient_id"] not in {each["patient_id"] for each in second.values()}
    assert "fewer than the 12 asked for" in told
    assert (tmp_path / "b/note-01.ann").read_text() == "T1\tUNCHECKED 0 5\tTakes\n"
    (tmp_path / "b/note-01.ann").write_text("T2\tmedication 6 13\tZorblax\n")
    assert Caveat.PREFILLED not in read_corpus(tmp_path / "b").report.counts
    assert "predictions" not in (tmp_path / "a/tasks.json").read_text()


def test_a_folder_that_holds_anything_is_never_written_to(run, tmp_path):
    run("a", "--blank")
    with pytest.raises(ConfigError, match="not empty"):
        run("a", "--blank")
