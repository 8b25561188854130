"""`python -m benchmarks.sink`: entities a second from Kafka into PostgreSQL, through one `notesieve sink`.

The results are the default bundle's for the invented notes of its recipe, repeated under new ids. They are stored
twice: as new notes, and as edits that replace them. Kafka, PostgreSQL and the sink share the machine.
"""

import argparse
import itertools
import json
import signal
import tempfile
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psutil
import psycopg

from benchmarks.postgres_process import Postgres
from benchmarks.rig import PARTITIONS
from benchmarks.worker_process import NOTESIEVE, ROOT, WorkerProcess
from deploy.kafka.cluster import Cluster
from notesieve.consumer.events import result_events
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Result
from notesieve.shared.events import Note
from notesieve.shared.kafka import create_admin, create_producer
from notesieve.shared.keys import identity_key
from notesieve.shared.settings import Settings, TopicSettings
from notesieve.shared.sources import load_settings
from notesieve.shared.topics import TopicLayout, ensure_topics

_NOTES = ROOT / "recipes" / "default" / "notes.jsonl"
_DISTINCT_NOTES = 100
_TABLES = ("notes", "entities", "attributes", "concepts")


def publish(settings: Settings, results: Sequence[Result], entities: int, revision: int) -> int:
    """Publishes results until they hold at least that many entities, and returns how many they hold."""
    producer, published = create_producer(settings), 0
    for number, result in enumerate(itertools.cycle(results)):
        note = result.note.model_copy(update={"note_id": f"n{number}", "patient_id": f"p{number // 10}"})
        for event in result_events(replace(result, note=note), bundle="b", backend="onnx", timestamp_ms=revision):
            topic = settings.strong_topic if event.verdict == "strong" else settings.weak_topic
            producer.produce(topic, event.model_dump_json(), identity_key(note.source, note.note_id))
        if number % 1000 == 0:
            producer.flush()
        if (published := published + len(result.entities)) >= entities:
            break
    producer.flush()
    return published


def wait(sink: WorkerProcess, condition: Callable[[], object]) -> None:
    while not condition():
        if sink.process.poll() is not None:
            raise RuntimeError(f"the sink stopped. Its log:\n{sink.log}")
        time.sleep(0.1)


def cpu_seconds(pid: int) -> float:
    """Counts the process's children too, as PostgreSQL has one for each connection."""
    parent = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:4]) for process in (parent, *parent.children()))


def measure(sink: WorkerProcess, server: Postgres, fill: Callable[[], int]) -> dict[str, float]:
    """The sink is held still while the topics fill, so that it sets the pace."""
    before = sink.metric("notesieve_sink_entities_total")
    sink.process.send_signal(signal.SIGSTOP)
    entities = fill()
    start, sink_cpu, server_cpu = time.perf_counter(), cpu_seconds(sink.process.pid), cpu_seconds(server.pid)
    sink.process.send_signal(signal.SIGCONT)
    wait(sink, lambda: sink.metric("notesieve_sink_entities_total") >= before + entities)
    return {
        "entities": entities,
        "entities_per_second": round(entities / (time.perf_counter() - start)),
        "sink_cpu_microseconds_per_entity": round((cpu_seconds(sink.process.pid) - sink_cpu) / entities * 1e6, 1),
        "postgres_cpu_microseconds_per_entity": round((cpu_seconds(server.pid) - server_cpu) / entities * 1e6, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sink", description=__doc__)
    parser.add_argument("--entities", type=int, default=150_000)
    parser.add_argument("--bootstrap-servers", help="default: start a broker on loopback")
    arguments = parser.parse_args()
    lines = _NOTES.read_text(encoding="utf-8").splitlines()
    notes = [Note.model_validate_json(line) for line in lines[:: len(lines) // _DISTINCT_NOTES]]
    results = Pipeline.load(device="cpu").process(notes).results
    with ExitStack() as stack:
        folder, name = Path(stack.enter_context(tempfile.TemporaryDirectory())), f"benchmark-{uuid.uuid4().hex[:8]}"
        server = stack.enter_context(Postgres())
        values = {setting: f"{name}.{setting}" for setting in TopicSettings.model_fields} | {
            "bootstrap_servers": arguments.bootstrap_servers or stack.enter_context(Cluster(folder / "k")).address(),
            "sink_url": server.url(),
            "kafka_consumer_session_timeout_ms": "300000",  # it must stay in its group while it is held still
        }
        variables = {f"NOTESIEVE_{setting.upper()}": value for setting, value in values.items()}
        settings = load_settings(environment=variables)
        ensure_topics(settings, TopicLayout(PARTITIONS))
        admin = create_admin(settings)
        stack.callback(lambda: [deletion.result() for deletion in admin.delete_topics(list(settings.topics)).values()])
        sink = stack.enter_context(WorkerProcess(folder / "sink", variables, (*NOTESIEVE, "sink")))
        wait(sink, lambda: sink.logged("partitions_assigned"))
        report = {
            "new": measure(sink, server, lambda: publish(settings, results, arguments.entities, revision=1)),
            "edits": measure(sink, server, lambda: publish(settings, results, arguments.entities, revision=2)),
        }
        with psycopg.connect(server.url()) as connection:
            report["rows"] = {
                name: connection.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0] for name in _TABLES
            }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
