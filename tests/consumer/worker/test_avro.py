import json
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pytest
from confluent_kafka import TopicPartition

from notesieve.consumer.worker import running
from notesieve.consumer.worker.health import Health
from notesieve.consumer.worker.quarantine import Batch
from notesieve.consumer.worker.records import Record
from notesieve.consumer.worker.registry import Schemas
from notesieve.review.feedback import FeedbackWriter
from notesieve.review.ledger import Ledger
from notesieve.review.service import _follow
from notesieve.shared.encodings.events import encoder_for
from notesieve.shared.encodings.framing import prefix_of
from notesieve.shared.events import ResultEvent
from notesieve.shared.kafka import create_consumer
from notesieve.shared.stream_events import AuditEvent, FeedbackEvent
from notesieve.subscriber import Subscriber
from tests.support.commands import events_of, finished, json_lines, started
from tests.support.kafka import wait_for
from tests.support.registry import SITE_SCHEMA, deserialised, record_schema, serialised, with_guid
from tests.support.review import audit, feedback
from tests.support.workers import Fleet, drain, drained, note, notesieve

pytestmark = [pytest.mark.kafka, pytest.mark.registry]
TEXT = "Tamoxifen for pneumonia. "


def reports(url, *numbers):
    return serialised(url, SITE_SCHEMA, *({"id": number, "text": TEXT} for number in numbers))


def published(kafka, url, topic):
    return deserialised(url, *(record.value() for record in kafka.records(topic)))


def served(kafka):
    return sorted(event["note_id"] for event in kafka.events(kafka.settings().strong_topic))


def test_every_kind_of_note_gives_avro_that_tail_shows_as_the_json_of_a_json_worker(
    kafka, pipeline, proxy, registry_url
):
    settings, (by_id, by_guid, by_header) = kafka.settings(), reports(registry_url, 1, 2, 3)
    long = note(
        "long", TEXT * 20 + "\n" * 12_000, timestamp="2026-01-05T10:00:00", metadata={"beds": [1, {"free": None}]}
    )
    kafka.send([by_id, with_guid(by_guid), long])
    kafka.send([by_header[5:]], headers={"__value_schema_id": with_guid(by_header)[:17]})
    changes = {"schema_registry": proxy.url, "include_text": True, "audit_strong_rate": 1, "audit_weak_rate": 1}
    drain(kafka, pipeline, **changes, encoding_out="avro", max_record_bytes=9000)

    results = kafka.records(settings.strong_topic, settings.weak_topic)
    assert max(len(record.key()) + len(record.value()) for record in results) <= 9000
    strong = published(kafka, registry_url, settings.strong_topic)
    assert {event["note_id"] for event in strong} == {"1", "2", "3", "long"}
    parts = [event for event in strong if event["note_id"] == "long"]
    assert len(parts) == parts[0]["parts"] > 1 and "".join(part["text"] for part in parts) == long["text"]
    assert (parts[0]["timestamp"], json.loads(parts[0]["metadata"])) == (long["timestamp"], long["metadata"])
    assert published(kafka, registry_url, settings.audit_topic)

    drain(replace(kafka, group=f"{kafka.name}-json"), pipeline, **changes)
    lines = notesieve(kafka, "tail", "--stop-at-end", "--json", "--schema-registry", proxy.url).stdout.splitlines()
    of_one = [line for line in lines if json.loads(line)["note_id"] == "1"]
    assert (len(lines), len(of_one), len(set(of_one))) == (len(results) + 8, 4, 2)


def test_bad_records_are_avro_dead_letters_and_a_replay_mends_those_whose_cause_has_gone(kafka, pipeline, registry_url):
    (unnamed,) = serialised(registry_url, record_schema(id="int", prose="string"), {"id": 1, "prose": TEXT})
    kafka.send([unnamed, unnamed[:-1], prefix_of(9_999_999) + unnamed[5:]], partition=0)
    drain(kafka, pipeline, schema_registry=registry_url, encoding_out="avro")
    letters = published(kafka, registry_url, kafka.settings().dead_topic)
    assert [letter["reason"] for letter in letters] == ["invalid_note", "invalid_avro", "unknown_schema"]
    assert letters[0]["original"] == unnamed

    blind = notesieve(kafka, "dead-letters", "replay")
    assert blind.returncode == 2 and "--schema-registry" in blind.stderr
    assert ": 3." in notesieve(kafka, "dead-letters", "replay", "--schema-registry", registry_url).stderr
    drain(kafka, pipeline, schema_registry=registry_url, avro_text_field="prose")
    assert served(kafka) == ["1"]
    kafka.send([prefix_of(9_999_999) + b"\2"], kafka.settings().dead_topic)
    listed = notesieve(kafka, "dead-letters", "--json", "--schema-registry", registry_url)
    assert [json.loads(line)["replayed"] for line in listed.stdout.splitlines()] == [True] * 3 + [False] * 2
    assert "lacks the schema 9999999" in listed.stderr


def test_through_every_kind_of_outage_the_worker_waits_in_its_group_and_loses_nothing(
    kafka, pipeline, proxy, registry_url
):
    proxy.fault = "slow"
    kafka.send(reports(registry_url, *range(30)))
    clocks = {"consumer.max.poll.interval.ms": "4000", "consumer.session.timeout.ms": "4000"}
    settings = kafka.settings(schema_registry=proxy.url, batch_records=4, max_failures=0, kafka=clocks)
    with running(settings, pipeline) as thread:
        health, metrics = thread.worker.health, thread.worker.metrics.registry
        for fault, login, cause in [("slow", None, "slow"), ("down", None, "no answer"), (None, "a:b", "login")]:
            proxy.fault, proxy.login = fault, login
            wait_for(lambda cause=cause: thread.check() or cause in (health.why_not_ready() or ""), cause)
            kafka.send([note(cause)])
            time.sleep(1)
        assert health.why_not_live() is None and metrics.get_sample_value("notesieve_ready") == 0
        assert metrics.get_sample_value("notesieve_rebalances_total", {"kind": "lost"}) == 0
        proxy.login = None
        wait_for(drained(kafka), "the worker to catch up")
        assert health.why_not_ready() is None
    assert served(kafka) == sorted([*map(str, range(30)), "slow", "no answer", "login"])
    assert not kafka.records(settings.dead_topic)


def test_partitions_that_go_and_come_back_during_a_wait_are_read_whole(kafka, pipeline, proxy, registry_url):
    proxy.fault = 503
    for partition in (0, 1):
        kafka.send(reports(registry_url, *range(partition * 10, partition * 10 + 10)), partition=partition)
    settings = kafka.settings(schema_registry=proxy.url, batch_records=2)
    with running(settings, pipeline) as first:
        wait_for(lambda: first.worker.health.registry_problem, "the first worker to wait")
        with running(settings, pipeline) as second:
            wait_for(lambda: second.worker.health.registry_problem, "the second worker to wait")
        proxy.fault = None
        wait_for(drained(kafka), "the worker to catch up")
    assert served(kafka) == sorted(map(str, range(20)))


def test_a_waiting_worker_takes_in_no_more_records(kafka, proxy, registry_url):
    settings, proxy.fault = kafka.settings(schema_registry=proxy.url), 503
    kafka.send(reports(registry_url, 1, 2), partition=0)
    with closing(create_consumer(settings, kafka.name)) as consumer:
        consumer.assign([TopicPartition(settings.notes_topic, 0)])
        batch = Batch([Record.of(consumer.poll(60))], {}, frozenset(), None)
        schemas = Schemas(settings, consumer, Health(settings))
        assert schemas.of(batch) is None and consumer.poll(1) is None
        proxy.fault = None
        wait_for(lambda: schemas.of(batch))
        assert consumer.poll(60).offset() == 1


def test_sigterm_ends_a_wait_and_the_wait_counts_against_no_note(kafka, proxy, registry_url, tmp_path):
    kafka.send(reports(registry_url, 1))
    proxy.fault = "slow"
    variables = {"NOTESIEVE_SCHEMA_REGISTRY": proxy.url.replace("//", "//site:SECRET@"), "NOTESIEVE_LOG_LEVEL": "debug"}
    with Fleet(kafka, tmp_path, **variables, NOTESIEVE_SCHEMA_REGISTRY_TIMEOUT="600") as fleet:
        worker = fleet.start()
        fleet.until(lambda: worker.logged("registry_waiting"), "the wait to be logged")
        assert fleet.stop() == 0
        assert "SECRET" not in fleet.logs
    with closing(create_consumer(kafka.settings(), kafka.name)) as consumer:
        offsets = consumer.committed([TopicPartition(kafka.settings().notes_topic, number) for number in (0, 1)], 60)
    assert all(each.offset < 0 for each in offsets), "an attempt leaves a mark in the offsets"


def test_a_worker_that_cannot_register_its_schemas_takes_no_partitions(kafka, pipeline, proxy):
    proxy.fault = 503
    kafka.send([note(1)])
    with running(kafka.settings(schema_registry=proxy.url, encoding_out="avro"), pipeline) as thread:
        wait_for(lambda: "503" in thread.worker.health.why_not_ready(), "the wait to show")
        assert thread.worker.metrics.registry.get_sample_value("notesieve_rebalances_total", {"kind": "assigned"}) == 0
        proxy.fault = None
        wait_for(drained(kafka), "the worker to catch up")
    assert len(kafka.records(kafka.settings().strong_topic)) == 1


def test_produce_writes_avro_and_a_backfill_ranks_against_it(kafka, registry_url):
    def produce(*flags, **fields):
        lines = json_lines(note(1, revision=5, **fields))
        return finished("produce", "-", *flags, stdin=lines, environment=kafka.environment).stderr

    flags = ("--schema-registry", registry_url, "--encoding-out", "avro")
    produce(*flags, status="retracted")
    assert "a live note outranks 1" in produce(*flags, "--backfill")
    notes = published(kafka, registry_url, kafka.settings().notes_topic)
    assert [(each["status"], each["revision"]) for each in notes] == [("retracted", 5), ("final", 4)]


def test_the_sink_waits_for_the_registry_and_stores_both_encodings(kafka, proxy, registry_url, tmp_path):
    settings, file = kafka.settings(schema_registry=registry_url, encoding_out="avro"), tmp_path / "tables.db"
    first, second = (events_of("Gout.", ("Gout", "strong", "present"), note_id=name)[0] for name in "ab")
    encoder = encoder_for(settings, settings.strong_topic, ResultEvent)
    kafka.send([encoder.encode(first), second.model_dump_json().encode()], settings.strong_topic)

    def stored():
        with closing(sqlite3.connect(file, timeout=60)) as tables:
            return tables.execute("SELECT note_id, text FROM entities ORDER BY 1").fetchall()

    proxy.fault = 503
    flags = ("--to", f"sqlite:///{file}", "--schema-registry", proxy.url, "--metrics-port", 0)
    with started("sink", *flags, environment=kafka.environment):
        wait_for(lambda: proxy.requests > 1, "the sink to ask again")
        assert stored() == []
        proxy.fault = None
        assert wait_for(stored) == [("a", "Gout"), ("b", "Gout")]


def test_review_holds_a_sample_until_its_schema_can_be_had_and_answers_in_avro(kafka, proxy, registry_url):
    settings = kafka.settings(schema_registry=registry_url, encoding_out="avro")
    sample = encoder_for(settings, settings.audit_topic, AuditEvent).encode(AuditEvent(**audit("e1")))
    kafka.send([sample, audit("e2")], settings.audit_topic)
    writer, given = FeedbackWriter(settings), FeedbackEvent(**feedback("e1"))
    assert writer.has_outcome(writer.send("e1", given), 60)
    assert published(kafka, registry_url, settings.feedback_topic)[0]["answer"] == "right"

    proxy.fault, ledger = 503, Ledger(kafka.settings(schema_registry=proxy.url))
    with closing(Subscriber(settings, (settings.audit_topic, settings.feedback_topic), True)) as subscriber:
        steps = _follow(subscriber, ledger)
        wait_for(lambda: next(steps) or proxy.requests)
        proxy.fault = None
        wait_for(lambda: next(steps) or (ledger.case("e2") and ledger.snapshot().answers == {"e1": given}))
    assert not ledger.unreadable.total()
