"""Both ways to give old notes a newer bundle's results, judged by the subscriber's rule."""

import pytest

from notesieve.consumer.pipeline import Pipeline
from notesieve.shared.events import Note, ResultEvent
from notesieve.shared.subscription import standing
from tests.support.bundles import write_variant
from tests.support.commands import json_lines
from tests.support.kafka import Sandbox
from tests.support.producing import produce, publish
from tests.support.workers import drain

pytestmark = pytest.mark.kafka

EXPORT = [
    {"note_id": "same", "text": "Gout."},
    {"note_id": "counted", "text": "Gout.", "revision": 3},
    {"note_id": "edited", "text": "Gout."},
    {"note_id": "retracted", "text": "Gout."},
]
CHANGES = [{"note_id": "edited", "text": "Asthma."}, {"note_id": "retracted", "status": "retracted"}]


@pytest.fixture(scope="module")
def newer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("newer") / "bundle"
    write_variant(folder, budget=0.01)
    return Pipeline.load(bundle=folder, device="cpu")


@pytest.fixture
def served(kafka, pipeline):
    for notes in (EXPORT, CHANGES):
        publish([Note(**fields) for fields in notes], kafka.settings())
    drain(kafka, pipeline, include_text=True)
    return kafka


def outcome(kafka, newer):
    """Returns each note's standing text, and whether the newer bundle gave it. Both verdicts must agree."""
    settings = kafka.settings()
    events = standing(map(ResultEvent.model_validate, kafka.events(settings.strong_topic, settings.weak_topic)))
    return {(event.note_id, event.text, event.bundle == newer.bundle.id) for event in events.values()}


def test_a_backfill_renews_the_results_of_unchanged_notes_and_no_others(served, newer):
    assert produce("--backfill", "-", sandbox=served, stdin=json_lines(*EXPORT).decode()).returncode == 0
    drain(served, newer, include_text=True)
    assert outcome(served, newer) == {
        ("same", "Gout.", True),
        ("counted", "Gout.", True),
        ("edited", "Asthma.", False),
        ("retracted", "", False),
    }


def test_a_new_group_renews_every_result_since_the_time_and_revives_nothing(served, newer):
    drain(
        Sandbox(served.bootstrap_servers, served.name, f"{served.name}-again"),
        newer,
        include_text=True,
        since="2020-01-01",
    )
    assert outcome(served, newer) == {
        ("same", "Gout.", True),
        ("counted", "Gout.", True),
        ("edited", "Asthma.", True),
        ("retracted", "", True),
    }
