import json

import pytest
from typer.testing import CliRunner

from notesieve.cli import app
from notesieve.shared.errors import ConfigError, CorpusError
from tests.support.commands import events_of


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "ward"
    folder.mkdir()
    (folder / "a.txt").write_text("She has pneumonia. She takes tamoxifen daily.")
    (folder / "a.ann").write_text("T1\tDrug 29 38\ttamoxifen\n")
    return folder


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", "--no-dropout", *map(str, arguments)], catch_exceptions=False)


def test_a_renamed_type_is_scored_alone_as_json_and_as_a_page(corpus, tmp_path):
    result = evaluate(corpus, "--types", "Drug=medication", "--json", "--html", tmp_path / "report.html")
    report = json.loads(result.stdout)
    assert list(report["overall"]) == ["ner", "threshold", "temperature", "paper_tree", "notesieve"]
    assert list(report["by_type"]) == ["medication"]
    assert report["overall"]["notesieve"]["f1"]["value"] == 1
    assert {at["budget"] for at in report["budgets"]} >= {0.01, 0.03, 0.05}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "PDM_I-tag_WCount_bkt_0.0-0.1" in page
    assert "tamoxifen" not in page + result.output


def test_examples_quote_a_missed_mention_and_warn_of_patient_data(tmp_path):
    mention = {"start": 0, "end": 1, "label": "problem"}
    (tmp_path / "a.jsonl").write_text(json.dumps({"note_id": "n-7", "text": ".", "entities": [mention]}))
    result = evaluate(tmp_path / "a.jsonl", "--examples", "--json", "--html", tmp_path / "report.html")
    (example,) = json.loads(result.stdout)["examples"]["problem"]
    assert (example["kind"], example["note_id"], example["labelled"]) == ("missed", "n-7", mention | {"text": "."})
    assert "Note n-7" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "holds patient data" in result.stderr and "n-7" not in result.stderr


def test_notes_in_which_nothing_is_found_give_tables_with_no_recall(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": ".", "entities": [{"start": 0, "end": 1, "label": "problem"}]}')
    output = evaluate(tmp_path / "a.jsonl").stdout
    assert "1 mentions, 0 predictions" in output
    assert "0/1" in output


def test_types_that_the_bundle_lacks_are_refused_with_the_remedy(corpus):
    with pytest.raises(CorpusError, match=r"The corpus has 'Drug'; the bundle has .*'medication'.*--types"):
        evaluate(corpus)


@pytest.mark.parametrize("page", ["missing/report.html", ".", "a.ann"])
def test_a_page_with_nowhere_to_go_is_refused_before_the_work(corpus, page):
    with pytest.raises(ConfigError, match="--html"):
        evaluate(corpus / "a.ann", "--html", corpus / page)


def test_a_sites_rules_count_on_found_entities_and_on_gold_spans(tmp_path):
    mention = {"start": 9, "end": 18, "label": "medication", "assertion": "absent"}
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "She took tamoxifen daily.", "entities": [mention]}))
    (tmp_path / "rules.toml").write_text('[[rule]]\nassertion = "absent"\nbefore = ["took"]')
    for flags, right in (([], 0), (["--context-rules", tmp_path / "rules.toml"], 1)):
        scores = json.loads(evaluate(tmp_path / "a.jsonl", "--json", *flags).stdout)["assertions"]
        assert [scores[on]["accuracy"]["count"] for on in ("on_found_entities", "on_gold_spans")] == [right, right]


@pytest.mark.parametrize("include_text", [True, False])
def test_a_file_of_events_is_refused_as_a_corpus(tmp_path, include_text):
    events = events_of("Has gout.", ("gout", "strong", "present"), include_text=include_text)
    (tmp_path / "events.jsonl").write_text("\n".join(event.model_dump_json() for event in events))
    with pytest.raises(CorpusError, match="an event that notesieve wrote"):
        evaluate(tmp_path / "events.jsonl")


def test_strong_events_that_people_may_have_corrected_are_scored_with_a_warning(tmp_path):
    strong, _ = events_of("Has gout.", ("gout", "strong", "present"))
    (tmp_path / "events.jsonl").write_text(strong.model_dump_json())
    assert "warning: 1 of these notes are events that notesieve wrote" in evaluate(tmp_path / "events.jsonl").stderr


def test_what_a_sites_terms_add_or_silence_holds_under_every_filter(corpus, tmp_path):
    (corpus / "a.ann").write_text(
        "T1\tmedication 29 38\ttamoxifen\nT2\tmedication 0 3\tShe\nT3\tmedication 19 22\tShe\n"
    )
    (tmp_path / "terms.csv").write_text("text,label\nShe,medication\ntamoxifen,none\n")
    flags = ["--terms", tmp_path / "terms.csv", "--types", "medication", "--html", tmp_path / "report.html"]
    overall = json.loads(evaluate(corpus, "--json", *flags).stdout)["overall"]
    kept = {stage: outcome["recall"]["count"] for stage, outcome in overall.items()}
    assert kept == {"ner": 3, "threshold": 2, "temperature": 2, "paper_tree": 2, "notesieve": 2}
