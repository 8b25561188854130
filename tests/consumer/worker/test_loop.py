import base64
import json
from collections import Counter

import pytest
from confluent_kafka import Producer, TopicPartition

from benchmarks.worker_process import total
from notesieve.consumer.events import result_events
from notesieve.consumer.worker import running
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Note, ResultEvent
from notesieve.shared.kafka import create_admin
from notesieve.shared.stream_events import AuditEvent
from tests.chaos.checker import check
from tests.support.kafka import Sandbox, wait_for
from tests.support.workers import drain, note

pytestmark = pytest.mark.kafka

LONG = "She took tamoxifen for pneumonia. " * 150


def test_published_events_are_the_pipelines_and_the_metrics_add_up_to_them(kafka, pipeline):
    notes = [note(n, f"Day {n}: 🙂 tamoxifen for pneumonia.", source="lab-a" if n % 2 else "lab-b") for n in range(9)]
    kafka.send(notes)
    metrics = drain(kafka, pipeline, batch_records=4, feeds="lab-a")

    settings = kafka.settings()
    published = [ResultEvent(**event) for event in kafka.events(settings.strong_topic, settings.weak_topic)]
    results = pipeline.process([Note(**fields) for fields in notes]).results
    origin = {"bundle": pipeline.bundle.id, "backend": pipeline.backend, "timestamp_ms": 0}
    expected = [event for result in results for event in result_events(result, **origin)]
    assert sorted(published, key=lambda event: (event.note_id, event.verdict)) == expected
    entities = [(entity, event.verdict) for event in published for entity in event.entities]
    assert entities
    for (label, verdict), number in Counter((entity.label, verdict) for entity, verdict in entities).items():
        assert total(metrics, "notesieve_entities_total", label=label, verdict=verdict) == number
    doubt = sum(1 - entity.probability for entity, _ in entities)
    assert total(metrics, "notesieve_expected_false_positives_total") == pytest.approx(doubt)
    assert total(metrics, "notesieve_entity_probability_count") == len(entities)
    assert total(metrics, "notesieve_tokens_total") == sum(result.tokens for result in results)
    assert total(metrics, "notesieve_notes_total", outcome="processed", feed="lab-a") == 4
    assert total(metrics, "notesieve_notes_total", outcome="processed", feed="other") == 5
    assert total(metrics, "notesieve_batch_size_bucket", le="4.0") == total(metrics, "notesieve_batch_size_count") >= 3


def test_an_unreadable_record_becomes_a_dead_letter_and_the_stream_goes_on(kafka, pipeline):
    junk = b"\xff\xfe\xfd{ not a note"
    two = b"\n".join(json.dumps(note(name)).encode() for name in ("b", "c"))
    kafka.send([note("a"), junk, None, two, note("d")], partition=1)
    metrics = drain(kafka, pipeline)

    judgement = check(kafka)
    assert (judgement.faults, judgement.results) == ({}, 4)
    [letter] = kafka.events(kafka.settings().dead_topic)
    assert (letter["origin"]["partition"], letter["origin"]["offset"]) == (1, 1)
    assert base64.b64decode(letter["original"], validate=True) == junk
    assert total(metrics, "notesieve_dead_letters_total", reason=letter["reason"]) == 1
    assert total(metrics, "notesieve_notes_total", outcome="skipped") == 1


def test_a_note_with_no_revision_takes_its_records_timestamp(kafka, pipeline):
    kafka.send([{"note_id": "n", "text": "Pneumonia."}], timestamp=4_000_000_000)
    drain(kafka, pipeline)
    assert [event["revision"] for event in kafka.events(kafka.settings().weak_topic)] == [4_000_000_000]


def test_edits_retractions_and_replacements_leave_a_subscriber_in_the_right_state(kafka, pipeline):
    edits = [note("a", "Pneumonia.", revision=2), note("a", "Tamoxifen.", revision=1)]
    retraction = [note("b"), {"note_id": "b", "revision": 2, "status": "retracted"}]
    replacement = [note("c", revision=7), note("d", replaces="c")]
    kafka.send(edits + retraction + replacement)
    drain(kafka, pipeline)
    judgement = check(kafka)
    assert (judgement.faults, judgement.results) == ({}, 6)


def test_a_restarted_worker_goes_on_where_the_last_one_stopped(kafka, pipeline):
    for name in "ab":
        kafka.send([note(name)], partition=0)
        assert total(drain(kafka, pipeline), "notesieve_notes_total") == 1
    assert not check(kafka).faults


def test_a_result_that_the_broker_refuses_comes_in_smaller_parts_or_as_a_dead_letter(bare_kafka, pipeline):
    settings = bare_kafka.settings()
    bare_kafka.create_topics(config={settings.strong_topic: {"max.message.bytes": "6000"}})
    bare_kafka.send([note("short"), note("long", LONG), note("hopeless", metadata={"padding": "x" * 9000})])
    metrics = drain(bare_kafka, pipeline, include_text=True)

    assert not check(bare_kafka).faults
    parts = [event for event in bare_kafka.events(settings.strong_topic) if event["note_id"] == "long"]
    assert len(parts) > 2
    assert "".join(part["text"] for part in parts) == LONG
    [letter] = bare_kafka.events(settings.dead_topic)
    assert (letter["reason"], letter["note_id"]) == ("result_too_large", "hopeless")
    assert total(metrics, "notesieve_aborts_total") >= 1
    assert total(metrics, "notesieve_notes_total") == 3


def test_the_audit_sample_shows_each_entity_in_its_context_and_repeats_on_a_second_reading(kafka, pipeline):
    kafka.send([note("long", "🙂 " + LONG, source="lab-a")])
    for group in ("first", "second"):
        again = Sandbox(kafka.bootstrap_servers, kafka.name, group=f"{kafka.name}-{group}")
        drain(again, pipeline, audit_strong_rate=0.25, audit_weak_rate=1, feeds="lab=lab-*")

    settings = kafka.settings()
    sample = [AuditEvent(**event) for event in kafka.events(settings.audit_topic)]
    assert sample[: len(sample) // 2] == sample[len(sample) // 2 :]
    for verdict, topic, rate in (("strong", settings.strong_topic, 0.25), ("weak", settings.weak_topic, 1)):
        published = {entity["id"] for entity in kafka.events(topic)[0]["entities"]}
        audited = {audit.entity.id for audit in sample if (audit.verdict, audit.sampling_rate) == (verdict, rate)}
        assert audited <= published
        assert len(audited) == pytest.approx(rate * len(published), abs=2 * len(published) ** 0.5 * (rate < 1))
    assert sample
    for audit in sample:
        assert audit.snippet[audit.snippet_start : audit.snippet_end] == audit.entity.text
        assert (tuple(audit.features), audit.feed) == (pipeline.bundle.feature_names, "lab")


def test_offsets_deleted_before_they_were_read_are_reported(kafka, pipeline):
    kafka.send([note("a")], partition=0)
    drain(kafka, pipeline)
    kafka.send([note(name) for name in "bcde"], partition=0)
    admin = create_admin(kafka.settings())
    [deletion] = admin.delete_records([TopicPartition(kafka.settings().notes_topic, 0, 4)]).values()
    deletion.result()
    assert total(drain(kafka, pipeline), "notesieve_offsets_lost_total") == 3


def test_a_missing_topic_stops_the_worker_before_it_reads_anything(bare_kafka, pipeline):
    names = bare_kafka.settings()
    bare_kafka.create_topics(only=[topic for topic in names.topics if topic != names.weak_topic])
    settings = bare_kafka.settings(kafka={"allow.auto.create.topics": "false"})
    with pytest.raises(ConfigError, match=f"{names.weak_topic} does not exist"), running(settings, pipeline) as thread:
        thread.join(180)


def test_the_worker_runs_on_the_built_in_broker(pipeline):
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = host.list_topics(timeout=60).brokers.values()
    sandbox = Sandbox.on(f"{broker.host}:{broker.port}")
    sandbox.send([note(name) for name in "abc"])
    with running(sandbox.settings(), pipeline) as thread:
        served = thread.worker.metrics.registry.get_sample_value
        wait_for(
            lambda: thread.check() or served("notesieve_notes_total", {"outcome": "processed", "feed": "other"}) == 3
        )
    assert sorted(event["note_id"] for event in sandbox.events(sandbox.settings().weak_topic)) == ["a", "b", "c"]
