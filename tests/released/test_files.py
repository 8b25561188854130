"""The bundles, the trained model and the site's rules that release 0.1.0 wrote."""

import json
import shutil
import subprocess
import sys

import pytest

import notesieve
from tests.support.commands import finished
from tests.support.models import ROOT, write_notes
from tests.support.released import STORED, assert_kept, stored, stored_events

SITE = STORED / "site"


def output_of(*arguments):
    outcome = finished(*arguments)
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


def extracted(bundle):
    output = output_of("extract", STORED / "events" / "notes.jsonl", "--bundle", bundle, "--backend", "onnx")
    return [json.loads(line) for line in output.splitlines()]


def assertions_command(*arguments):
    command = [sys.executable, "-m", "notesieve.assertions", *arguments]
    return subprocess.check_output(command, cwd=ROOT, text=True, timeout=300)


def test_a_fitted_bundle_gives_the_entities_and_ids_that_it_gave():
    events = extracted(STORED / "fitted")
    assert_kept(stored_events("strong"), events[0::2])
    assert_kept(stored_events("weak"), events[1::2])


def test_a_repaired_bundle_gives_the_entities_and_ids_that_it_gave():
    assert_kept(stored_events("repaired"), extracted(STORED / "repaired"))


@pytest.mark.parametrize("bundle", ["fitted", "repaired"])
def test_a_bundle_can_be_evaluated(bundle):
    report = output_of("evaluate", SITE / "notes.jsonl", "--bundle", STORED / bundle, "--json")
    assert stored(f"{bundle}/manifest.json")["fingerprint"][:16] in report


def test_a_trained_model_can_be_fitted_and_finds_the_spans_that_it_found(invented_rows, tmp_path):
    def spans(events):
        return {(event["note_id"], each["start"], each["end"]) for event in events for each in event["entities"]}

    # `fit` refuses notes that the model trained on, and knows them by their text.
    unseen = [row | {"text": row["text"] + " Signed by another hand."} for row in invented_rows[::8]]
    output_of(
        "fit", write_notes(tmp_path / "notes.jsonl", unseen), "--ner", STORED / "model", "--out", tmp_path / "new"
    )
    assert spans(extracted(tmp_path / "new")) == spans(stored_events("strong") + stored_events("weak"))


def test_a_sites_rules_and_weights_decide_as_they_did():
    extractor = notesieve.Extractor(STORED / "fitted", backend="onnx", context_rules=SITE / "rules.toml")
    for text, old in stored("site/found.json").items():
        assert [[entity.text, entity.assertion, entity.section] for entity in extractor.extract(text)] == old


@pytest.mark.parametrize("refitted", [False, True])
def test_the_assertion_commands_score_a_sites_weights_and_fit_new_ones(refitted, tmp_path):
    rules = shutil.copy(SITE / "rules.toml", tmp_path)
    if refitted:
        assertions_command("fit", SITE / "notes.jsonl", "--out", tmp_path / "weights.json")
    else:
        shutil.copy(SITE / "weights.json", tmp_path)
    table = assertions_command("score", SITE / "notes.jsonl", "--context-rules", rules, "--types", "problem")
    f1 = {row[0]: row[-1] for row in map(str.split, table.splitlines()[1:])}
    assert f1 == dict.fromkeys(("present", "absent", "possible", "family"), "1.000")
