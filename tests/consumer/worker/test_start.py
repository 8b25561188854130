"""`worker --since`, on Apache Kafka."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from confluent_kafka import TopicPartition

from notesieve.consumer.worker import running, start
from notesieve.shared.errors import ConfigError
from notesieve.shared.kafka import create_admin
from notesieve.shared.sources import load_settings
from tests.support.kafka import wait_for
from tests.support.workers import drain, drained, note

pytestmark = pytest.mark.kafka

SINCE = datetime.now(UTC) - timedelta(hours=5)


def send(kafka, partition, **hours_after):
    for name, hours in hours_after.items():
        kafka.send([note(name)], partition=partition, timestamp=round((SINCE.timestamp() + hours * 3600) * 1000))


def served(kafka):
    return sorted(event["note_id"] for event in kafka.events(kafka.settings().strong_topic))


def logged(caplog, event):
    return [record for record in caplog.records if record.getMessage() == event]


def place(kafka, **changes):
    start.prepare_start(kafka.settings(since=SINCE, **changes), cancelled=lambda: False)


def test_a_new_group_starts_at_the_time_and_a_restart_goes_on(kafka, pipeline, caplog):
    send(kafka, 0, old=-2, new=1, late_clock=-1)
    send(kafka, 1, quiet=-3)
    drain(kafka, pipeline, since=SINCE)
    assert served(kafka) == ["late_clock", "new"]
    assert not logged(caplog, "since_unused")

    send(kafka, 1, while_down=-1)  # its partition had nothing to serve, and must have kept its place all the same
    drain(kafka, pipeline, since=SINCE - timedelta(hours=4))
    assert served(kafka) == ["late_clock", "new", "while_down"]
    assert logged(caplog, "since_unused") and not logged(caplog, "since_past_retention")


def test_workers_that_start_together_serve_each_note_once(kafka, pipeline):
    for partition in (0, 1):
        send(kafka, partition, **{f"old{partition}": -1, f"new{partition}": 1})
    settings, done = kafka.settings(since=SINCE, shutdown_timeout=120), drained(kafka)
    with running(settings, pipeline) as one, running(settings, pipeline) as other:
        wait_for(lambda: one.check() or other.check() or done())
    assert served(kafka) == ["new0", "new1"]


def test_a_slow_worker_cannot_rewind_one_that_has_started_meanwhile(kafka, pipeline, monkeypatch):
    send(kafka, 0, new=1)
    done, warn = drained(kafka), start._warn_of_retention
    with ThreadPoolExecutor(1) as pool:
        held = []
        monkeypatch.setattr(start, "_warn_of_retention", lambda *_: held.append(True) or wait_for(done))
        slow = pool.submit(place, kafka)
        wait_for(lambda: held)
        monkeypatch.setattr(start, "_warn_of_retention", warn)
        with running(kafka.settings(since=SINCE, shutdown_timeout=120), pipeline):
            slow.result()
    assert done()


def test_only_a_partition_that_retention_has_cut_past_the_time_is_warned_of(kafka, caplog):
    settings = kafka.settings()
    send(kafka, 0, gone=-2, kept=-1, new=1)
    send(kafka, 1, missed=1, left=2)
    admin = create_admin(settings)
    for deleted in admin.delete_records([TopicPartition(settings.notes_topic, each, 1) for each in (0, 1)]).values():
        deleted.result()
    with caplog.at_level(logging.WARNING):
        place(kafka)
    assert [record.fields["partitions"] for record in logged(caplog, "since_past_retention")] == [[1]]


def test_a_time_in_the_future_is_refused(kafka):
    with pytest.raises(ConfigError, match="in the future"):
        start.prepare_start(kafka.settings(since=SINCE + timedelta(hours=6)), cancelled=lambda: False)


def test_a_time_reads_alike_from_a_flag_a_variable_and_a_file(tmp_path):
    (tmp_path / "settings.toml").write_text("since = 2026-01-05")
    assert (
        load_settings({"since": "20260105"}, environment={}).since
        == load_settings(environment={"NOTESIEVE_SINCE": "2026-01-05T00:00"}).since
        == load_settings(config=tmp_path / "settings.toml", environment={}).since
        == datetime.fromisoformat("2026-01-05")
    )
    with pytest.raises(ConfigError, match="since: give a time as 2026-01-05"):
        load_settings({"since": "01/05/2026"}, environment={})
