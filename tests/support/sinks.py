"""Sinks as processes, and a judge of their tables that shares no logic with them."""

import itertools
import re
from collections import Counter, defaultdict

from benchmarks.worker_process import NOTESIEVE, WorkerProcess
from tests.support.kafka import wait_for
from tests.support.tables import query
from tests.support.workers import QUICK


class Sinks:
    """Sinks of one database. Those that are killed are started again; one that ends by itself fails the test."""

    def __init__(self, sandbox, folder, url, number=1, **variables):
        self.url = url
        self._sandbox = sandbox
        given = sandbox.environment | QUICK | {"NOTESIEVE_SINK_URL": url} | variables
        self._variables = {name: value for name, value in given.items() if value is not None}
        self._folders = (folder / f"sink-{count}" for count in itertools.count())
        self.ended = []
        self.live = [self._spawn() for _ in range(number)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for sink in self.live:
            sink.kill()

    def _spawn(self):
        return WorkerProcess(next(self._folders), self._variables, (*NOTESIEVE, "sink"))

    def kill(self, sink):
        sink.kill()
        self.ended.append(sink)
        self.live[self.live.index(sink)] = self._spawn()

    @property
    def logs(self):
        return "\n".join(sink.log for sink in [*self.ended, *self.live])

    def check_alive(self):
        assert all(sink.process.poll() is None for sink in self.live), self.logs[-3000:]

    def all_have_partitions(self):
        self.check_alive()
        shares = [re.findall(r"^notesieve_sink_lag\{(.*)\}", sink.get("/metrics")[1], re.M) for sink in self.live]
        return all(shares) and max(Counter(itertools.chain(*shares)).values()) == 1

    def until(self, condition, what):
        return wait_for(lambda: self.check_alive() or condition(), what, 300)

    def drain(self):
        settings = self._sandbox.settings()
        records = self._sandbox.records(settings.strong_topic, settings.weak_topic)
        ends = {(record.topic(), record.partition()): record.offset() + 1 for record in records}

        def caught_up():
            rows = query(self.url, "SELECT topic, partition, coalesce(next_offset, 0) FROM sink_offsets")
            done = {(topic, number): offset for topic, number, offset in rows}
            return all(done.get(partition, 0) >= end for partition, end in ends.items())

        self.until(caught_up, "the sinks to catch up")

    def faults(self):
        """Lets the sinks catch up, and returns how many rows of each table are missing or should not be there."""
        self.drain()
        settings = self._sandbox.settings()
        expected = _rows_of(self._sandbox.events(settings.strong_topic, settings.weak_topic))
        assert expected["entities"], "the topics hold nothing to judge by"
        faults = {}
        for table, columns in _COLUMNS.items():
            found = Counter(query(self.url, f"SELECT {columns} FROM {table}"))
            faults[f"{table}_missing"] = (expected[table] - found).total()
            faults[f"{table}_extra"] = (found - expected[table]).total()
        return {name: count for name, count in faults.items() if count}


_COLUMNS = {
    "notes": "source, note_id, revision, result_id",
    "entities": "entity_id, note_id, verdict, text",
    "attributes": "entity_id, name, value",
    "concepts": "entity_id, system, code",
}


def _rows_of(events):
    standing, waiting = {}, defaultdict(list)
    for event in events:
        key = event["source"], event["note_id"], event["verdict"]
        (parts := waiting[key, event["result_id"]]).append(event)
        if len(parts) == event["parts"]:
            del waiting[key, event["result_id"]]
            if key not in standing or event["revision"] >= standing[key][0]["revision"]:
                standing[key] = parts
    rows = defaultdict(Counter)
    for (source, note_id, verdict), parts in standing.items():
        if verdict == "strong" and parts[0]["status"] != "retracted":
            rows["notes"][source, note_id, parts[0]["revision"], parts[0]["result_id"]] += 1
        for entity in (entity for part in parts for entity in part["entities"]):
            rows["entities"][entity["id"], note_id, verdict, entity["text"]] += 1
            rows["attributes"].update((entity["id"], each["name"], each["value"]) for each in entity["attributes"])
            rows["concepts"].update((entity["id"], each["system"], each["code"]) for each in entity["concepts"])
    return rows
