import random
import signal
import threading
import time
from contextlib import closing, contextmanager

import pytest
from confluent_kafka.admin import NewPartitions

from benchmarks.postgres_process import Postgres
from notesieve.shared.encodings.framing import prefix_of
from notesieve.shared.kafka import create_admin, create_producer
from notesieve.sink.database import Database, Unavailable
from notesieve.sink.metrics import Health, Metrics
from notesieve.sink.session import Session
from tests.support.kafka import wait_for
from tests.support.postgres import require_postgres
from tests.support.sinks import Sinks
from tests.support.tables import event, query, texts
from tests.support.workers import notesieve

pytestmark = pytest.mark.kafka


def send(kafka, *events):
    for each in events:
        topic = getattr(kafka.settings(), f"{each.verdict}_topic")
        kafka.send([each.model_dump_json().encode()], topic)


@contextmanager
def steady_results(kafka):
    """Edits, late revisions and retractions of 300 notes keep coming, many in parts that lie far apart."""
    settings, done, draw = kafka.settings(), threading.Event(), random.Random(1)
    producer, held_back = create_producer(settings), []

    def produce(part):
        producer.produce(getattr(settings, f"{part.verdict}_topic"), part.model_dump_json(), part.note_id)

    def run():
        turn = 0
        while not done.wait(0.02):
            turn += 1
            note = {"note_id": f"n{draw.randrange(300)}", "revision": max(turn - draw.choice((0, 0, 500)), 0)}
            note |= {"result_id": str(turn), "status": "retracted" if draw.random() < 0.1 else "final"}
            for verdict in ("strong", "weak"):
                parts = 1 if note["status"] == "retracted" else draw.choice((1, 2))
                for part in range(1, parts + 1):
                    found = [] if note["status"] == "retracted" else [f"{verdict}-{turn}-{part}-{n}" for n in range(3)]
                    made = event(*found, verdict=verdict, part=part, parts=parts, **note)
                    (produce if part == 1 else held_back.append)(made)
            while len(held_back) > 40:
                produce(held_back.pop(0))

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    for part in held_back:
        produce(part)
    assert producer.flush(120) == 0


def test_a_result_in_parts_survives_a_kill_and_junk_is_counted(kafka, tmp_path):
    url = f"sqlite:///{tmp_path}/notes.db"
    send(kafka, event("old"), event("doubt", verdict="weak"), event("first half", revision=2, parts=2))
    kafka.send([b'{"patient": "Zebulon"}'], kafka.settings().strong_topic)
    with Sinks(kafka, tmp_path, url) as sinks:
        sinks.drain()
        assert texts(url) == ["doubt", "old"]
        assert sinks.live[0].metric("notesieve_sink_records_lost_total", reason="not_an_event") == 1
        sinks.kill(sinks.live[0])
        send(kafka, event("second half", revision=2, part=2, parts=2), event(verdict="weak", revision=2))
        sinks.drain()
        assert texts(url) == ["first half", "second half"]
        (sink,) = sinks.live
        sinks.until(lambda: sink.metric("notesieve_sink_entities_total") == 2, "the count")
        assert sink.metric("notesieve_sink_lag") == sink.metric("notesieve_sink_records_lost_total") == 0
        assert sink.get("/readyz")[0] == 200
        sink.process.terminate()
        assert sink.process.wait(60) == 0 and "Zebulon" not in sinks.logs


def test_a_topic_that_is_made_again_is_read_from_its_start_and_a_second_database_gets_everything(kafka, tmp_path):
    url, other = (f"sqlite:///{tmp_path}/{name}.db" for name in ("notes", "other"))
    topic, admin = kafka.settings().strong_topic, create_admin(kafka.settings())
    send(kafka, event("before"), event("doubt", verdict="weak"))
    with Sinks(kafka, tmp_path, url) as sinks:
        sinks.drain()
        sinks.live[0].process.send_signal(signal.SIGSTOP)  # until the new topic has grown past its position
        admin.delete_topics([topic])[topic].result()
        wait_for(lambda: topic not in admin.list_topics(timeout=60).topics, "the topic to go")
        kafka.create_topics(only=[topic])
        send(kafka, event("a", note_id="n2"), event("b", note_id="n3"))
        sinks.live[0].process.send_signal(signal.SIGCONT)
        sinks.until(lambda: texts(url) == ["a", "b", "before", "doubt"], "the new topic's results")
        assert notesieve(kafka, "sink", "--to", other, "--stop-at-end", "--metrics-port", "0").returncode == 0
    assert texts(other) == ["a", "b", "doubt"]


def test_a_database_that_is_away_when_partitions_are_assigned_ends_the_session(kafka, nowhere):
    database, health = Database(f"postgresql://me@{nowhere.bootstrap_servers}/notes"), Health(60)
    session = Session(kafka.settings(), kafka.name, database, Metrics(health), health)
    send(kafka, event("a"))
    health.beat = lambda: setattr(session, "_check_due", float("inf"))  # so that only the claim asks the database
    with pytest.raises(Unavailable), closing(session):
        session.run(stop_at_end=False)


@pytest.mark.postgres
def test_two_sinks_lose_and_double_nothing_through_kills_a_freeze_and_a_crash_of_the_database(kafka, tmp_path):
    require_postgres()
    settings, admin = kafka.settings(), create_admin(kafka.settings())
    for done in admin.create_partitions([NewPartitions(settings.strong_topic, 3)]).values():
        done.result()

    def all_store_more():
        sinks.until(sinks.all_have_partitions, "the partitions to be shared out")
        before = {sink: sink.metric("notesieve_sink_events_total") for sink in sinks.live}
        sinks.until(lambda: all(sink.metric("notesieve_sink_events_total") > before[sink] for sink in before), "more")

    def a_write_is_open():
        return query(
            sinks.url, "SELECT 1 FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND pid <> pg_backend_pid()"
        )

    with Postgres() as server, Sinks(kafka, tmp_path, server.url(), number=2) as sinks:
        with steady_results(kafka):
            for turn in range(2):
                all_store_more()
                while not a_write_is_open():
                    sinks.check_alive()
                sinks.kill(sinks.live[turn])
            all_store_more()

            zombie, heir = sinks.live
            zombie.process.send_signal(signal.SIGSTOP)
            sinks.until(lambda: heir.get("/metrics")[1].count("notesieve_sink_lag{") == 4, "the heir to take over")
            zombie.process.send_signal(signal.SIGCONT)
            all_store_more()

            server.crash()
            sinks.until(lambda: all(sink.get("/readyz")[0] == 503 for sink in sinks.live), "the sinks to notice")
            time.sleep(1)
            assert [sink.get("/healthz")[0] for sink in sinks.live] == [200, 200]
            server.start()
            all_store_more()
        assert sinks.faults() == {}
        assert query(sinks.url, "SELECT DISTINCT waiting FROM sink_offsets") == [("[]",)]
        assert "records_lost" not in sinks.logs and server.password not in sinks.logs


def test_a_sink_that_waits_for_the_registry_keeps_no_clients_of_its_earlier_tries(kafka, nowhere, tmp_path):
    kafka.send([prefix_of(1) + b"\2"], kafka.settings().strong_topic)
    url, registry = f"sqlite:///{tmp_path}/notes.db", f"http://{nowhere.bootstrap_servers}"
    with Sinks(kafka, tmp_path, url, NOTESIEVE_SCHEMA_REGISTRY=registry) as sinks:

        def files_open_after(tries):
            sinks.until(lambda: sinks.logs.count('"retrying"') >= tries, "another try")
            return sinks.live[0].metric("process_open_fds")

        first = files_open_after(1)
        assert files_open_after(3) < first + 15  # each try opens about ten
