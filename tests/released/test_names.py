"""The commands, flags, settings and Python names of release 0.1.0."""

import inspect
import pkgutil

import pytest
import typer

import notesieve
from notesieve.cli import app
from notesieve.corpora import read_corpus
from notesieve.shared.sources import load_settings
from tests.support.released import STORED, assert_kept, stored, stored_events


@pytest.mark.parametrize(("name", "flags"), stored("commands.json").items())
def test_a_command_keeps_its_flags(name, flags):
    parameters = typer.main.get_command(app).commands[name].params
    assert set(flags) <= {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}


def test_settings_keep_their_defaults():
    assert_kept(stored("defaults.json"), load_settings(environment={}).model_dump(mode="json"), "settings")


def test_a_file_of_every_setting_reads_as_it_did():
    settings = load_settings(config=STORED / "settings.toml", environment={})
    assert_kept(stored("settings.json"), settings.model_dump(mode="json"), "settings")


def test_every_setting_keeps_its_variable():
    old = stored("settings.json")
    values = old | {"feeds": ",".join(old["feeds"])}
    values |= {f"kafka_{name.replace('.', '_')}": value for name, value in values.pop("kafka").items()}
    settings = load_settings(environment={f"NOTESIEVE_{name.upper()}": str(value) for name, value in values.items()})
    assert_kept(old, settings.model_dump(mode="json"), "settings")


@pytest.mark.parametrize(("name", "old"), stored("python.json").items())
def test_a_documented_function_takes_its_arguments_by_the_same_names_and_places(name, old):
    signature = inspect.signature(pkgutil.resolve_name(name))
    by_place = {argument: argument for argument, kind in old if kind != "KEYWORD_ONLY"}
    assert signature.bind(*by_place).arguments == by_place
    signature.bind(**dict(old))


def test_the_python_api_gives_the_entities_that_it_gave():
    extractor = notesieve.Extractor(str(STORED / "fitted"), device="cpu", backend="onnx", threads=1)
    notes = [notesieve.Note(**note) for note in stored_events("notes")]
    assert extractor.labels == ("biomarker", "medication", "problem")
    fields = ("label", "text", "start", "end", "probability", "ner_score", "assertion", "section")
    for verdict in ("strong", "weak"):
        for event, found in zip(stored_events(verdict), extractor.extract_many(notes), strict=True):
            entities = [entity for entity in found if entity.verdict == verdict]
            old = [{name: entity[name] for name in fields} for entity in event["entities"]]
            assert_kept(old, [{name: getattr(entity, name) for name in fields} for entity in entities])
            if verdict == "weak":
                assert all(entity.path and notesieve.explain(entity) for entity in entities)


def test_a_bad_bundle_raises_the_documented_error(tmp_path):
    with pytest.raises(notesieve.NotesieveError):
        notesieve.Extractor(tmp_path)


def test_read_corpus_gives_notes_and_a_report():
    corpus = read_corpus(STORED / "site" / "notes.jsonl", types={"problem": "finding"})
    assert [mention.label for note in corpus.notes for mention in note.mentions] == 30 * ["finding"]
    assert all(isinstance(line, str) for line in corpus.report.lines())
