"""The events and offsets that release 0.1.0 left in Kafka, and the metrics that it gave."""

import base64
import json
from contextlib import closing

import httpx
import pytest
from confluent_kafka import TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.review_process import ReviewProcess
from benchmarks.worker_process import WorkerProcess, total
from notesieve.shared.kafka import create_consumer
from tests.support.commands import finished
from tests.support.kafka import wait_for
from tests.support.released import STORED, assert_kept, stored, stored_events, stored_records
from tests.support.workers import QUICK, drained

pytestmark = pytest.mark.kafka
AS_RELEASED = {
    "NOTESIEVE_BUNDLE": str(STORED / "fitted"),
    "NOTESIEVE_BACKEND": "onnx",
    "NOTESIEVE_FEEDS": "lab",
    "NOTESIEVE_AUDIT_STRONG_RATE": "1",
    "NOTESIEVE_AUDIT_WEAK_RATE": "1",
}


@pytest.fixture
def kafka(bare_kafka):
    return bare_kafka.create_topics(partitions=1)


def wait_while_alive(worker, condition, what):
    wait_for(lambda: worker.process.poll() is not None or condition(), what)
    assert worker.process.poll() is None, worker.log


def serve(kafka, folder):
    """Runs a worker until it has caught up, and gives its metrics."""
    with WorkerProcess(folder / "worker", kafka.environment | QUICK | AS_RELEASED) as worker:
        wait_while_alive(worker, drained(kafka), "the worker to catch up")
        wait_while_alive(
            worker, lambda: worker.metric("notesieve_notes_total") and worker.partitions, "the worker's counts"
        )
        assert worker.get("/healthz")[0] == worker.get("/readyz")[0] == 200
        return worker.get("/metrics")[1]


def output_of(kafka, *arguments):
    outcome = finished(*arguments, environment=kafka.environment)
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


def assert_metrics_kept(name, exposition):
    families = {family.name: family for family in text_string_to_metric_families(exposition)}
    for metric, old in stored(name).items():
        assert families[metric].type == old["type"], metric
        assert {label for sample in families[metric].samples for label in sample.labels} >= set(old["labels"]), metric


def test_a_worker_gives_the_events_and_metrics_that_it_gave(kafka, tmp_path):
    settings, (letter,) = kafka.settings(), stored_events("dead")
    kafka.send([*stored_records("notes"), base64.b64decode(letter["original"])])
    assert_metrics_kept("worker_metrics.json", serve(kafka, tmp_path))

    assert_kept(stored_events("strong"), kafka.events(settings.strong_topic))
    assert_kept(stored_events("weak"), kafka.events(settings.weak_topic))
    assert kafka.records(settings.strong_topic)[0].key() == b'["lab","n1"]'
    audited = {event["entity"]["id"]: event for event in kafka.events(settings.audit_topic)}
    for event in stored_events("audit"):
        assert_kept(event, audited[event["entity"]["id"]])
    (new,) = kafka.events(settings.dead_topic)
    assert_kept(letter | {"origin": {"partition": 0, "offset": 4}, "message": new["message"]}, new)


def test_a_worker_goes_on_from_a_marked_offset_and_sets_aside_the_record_that_it_blames(kafka, tmp_path):
    settings = kafka.settings()
    kafka.send(stored_records("notes"))
    marked = TopicPartition(settings.notes_topic, 0, 1, (STORED / "mark.txt").read_text().strip())
    with closing(create_consumer(settings, settings.group)) as consumer:
        consumer.commit(offsets=[marked], asynchronous=False)
    serve(kafka, tmp_path)
    assert [event["note_id"] for event in kafka.events(settings.strong_topic)] == ["n3", "n4"]
    assert [(each["origin"]["offset"], each["reason"]) for each in kafka.events(settings.dead_topic)] == [
        (1, "crashed")
    ]


def test_a_second_worker_takes_a_partition_and_the_first_lives_on(bare_kafka, tmp_path):
    """Dropping a lost partition's lag needs prometheus-client 0.24, so `make test-lowest` rests on this."""
    variables = bare_kafka.create_topics(partitions=2).environment | QUICK | AS_RELEASED
    with WorkerProcess(tmp_path / "first", variables) as first:
        wait_while_alive(first, lambda: len(first.partitions) == 2, "the first worker")
        with WorkerProcess(tmp_path / "second", variables) as second:
            wait_while_alive(first, lambda: len(first.partitions) == len(second.partitions) == 1, "a rebalance")


def test_tail_joins_stored_parts_and_shows_them(kafka):
    events = stored_events("parts")
    for verdict in ("strong", "weak"):
        topic = getattr(kafka.settings(), f"{verdict}_topic")
        kafka.send([event for event in events if event["verdict"] == verdict], topic)
    shown = " ".join(output_of(kafka, "tail", "--stop-at-end", "--pretty").split())
    assert all(entity["text"] in shown for event in events for entity in event["entities"])


def test_a_stored_dead_letter_is_listed_and_replayed(kafka):
    settings, (letter,) = kafka.settings(), stored_events("dead")
    letter["origin"]["topic"] = settings.notes_topic
    kafka.send([letter], settings.dead_topic, key=b"0:4")
    assert_kept(letter, json.loads(output_of(kafka, "dead-letters", "--json")))
    output_of(kafka, "dead-letters", "replay")
    assert [record.value() for record in kafka.records(settings.notes_topic)] == [base64.b64decode(letter["original"])]


def test_the_review_service_counts_stored_answers_in_the_metrics_that_it_gave(kafka, tmp_path):
    kafka.send(stored_records("audit"), kafka.settings().audit_topic)
    kafka.send(stored_records("feedback"), kafka.settings().feedback_topic)
    with ReviewProcess(tmp_path / "review", kafka.environment) as review:
        metrics = httpx.get(review.url + "metrics", timeout=60, trust_env=False).text
    assert_metrics_kept("review_metrics.json", metrics)
    assert total(metrics, "notesieve_audited_overall_reviews") == len(stored_events("feedback"))
    assert total(metrics, "notesieve_audited_overall_precision", verdict="strong") == 0.5
