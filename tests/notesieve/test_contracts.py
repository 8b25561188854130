import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from notesieve.contracts import FOLDER, contracts
from notesieve.shared.settings import TopicSettings

COMMITTED = Path(__file__).parents[2] / FOLDER


def test_the_committed_contracts_are_in_step_with_the_models():
    committed = {path.name: path.read_text(encoding="utf-8") for path in COMMITTED.iterdir()}
    assert committed == contracts(), "run: python -m notesieve.contracts"


@pytest.mark.parametrize("name", [name for name in contracts() if name.endswith(".schema.json")])
def test_each_schema_is_valid_and_refuses_an_empty_object(name):
    schema = json.loads(contracts()[name])
    Draft202012Validator.check_schema(schema)
    assert not Draft202012Validator(schema).is_valid({})


def test_the_note_schema_asks_for_text_unless_retracted():
    validator = Draft202012Validator(json.loads(contracts()["note.schema.json"]))
    assert validator.is_valid({"note_id": "n", "text": ""})
    assert validator.is_valid({"note_id": "n", "status": "retracted"})
    assert not validator.is_valid({"note_id": "n"})


def test_asyncapi_has_every_topic_and_no_dangling_reference():
    text = contracts()["asyncapi.json"]
    document = json.loads(text)
    assert {channel["address"] for channel in document["channels"].values()} == set(TopicSettings().topics)
    for reference in re.findall(r'"\$ref": "#/([^"]+)"', text):
        target = document
        for step in reference.split("/"):
            target = target[step]
