"""Workers under a steady load of notes, on a cluster of their own, for faults to be thrown at."""

import json
import random
import time
from contextlib import contextmanager

from deploy.kafka.cluster import Cluster
from notesieve.shared.kafka import create_producer
from tests.chaos.checker import check
from tests.support.kafka import Sandbox
from tests.support.workers import Fleet

PARTITIONS = 6
TRANSACTION_SECONDS = 6
TEXTS = ("Pneumonia.", "On tamoxifen.", "No fever.", "Stable.", "HER2 negative.", "Mastectomy in May.")
VARIABLES = {
    "NOTESIEVE_BATCH_RECORDS": "20",
    "NOTESIEVE_AUDIT_STRONG_RATE": "0.05",
    "NOTESIEVE_KAFKA_PRODUCER_TRANSACTION_TIMEOUT_MS": str(TRANSACTION_SECONDS * 1000),
}
NEWER_PROTOCOL = {
    "NOTESIEVE_KAFKA_CONSUMER_GROUP_PROTOCOL": "consumer",
    "NOTESIEVE_KAFKA_CONSUMER_SESSION_TIMEOUT_MS": None,
    "NOTESIEVE_KAFKA_CONSUMER_HEARTBEAT_INTERVAL_MS": None,
}


def quick_cluster(folder, nodes=1):
    """A cluster that notices a dead member or a dead node within seconds."""
    timeouts = {
        "group.consumer.min.session.timeout.ms": 3000,
        "group.consumer.session.timeout.ms": 3000,
        "group.consumer.min.heartbeat.interval.ms": 300,
        "group.consumer.heartbeat.interval.ms": 300,
        "broker.session.timeout.ms": 5000,
        "broker.heartbeat.interval.ms": 500,
    }
    return Cluster(folder, nodes=nodes, properties=timeouts)


class Stage:
    def __init__(self, cluster, sandbox, fleet, seed, burst):
        self.cluster = cluster
        self.sandbox = sandbox
        self.fleet = fleet
        self.random = random.Random(seed)
        self.sent = 0
        self.poisons = 0
        self._feed_random = random.Random(seed)  # apart, since the number of bursts depends on the clock
        self._burst = burst
        self._burst_due = 0.0
        self._topic = sandbox.settings().notes_topic
        self._producer = create_producer(sandbox.settings(), {"message.timeout.ms": 0, "log_level": 0})

    def send(self, number):
        """Mostly new notes; some edit, retract or replace an earlier one, and a few records are junk."""
        for _ in range(number):
            self.sent += 1
            draw, earlier = self._feed_random.random(), f"n{self._feed_random.randrange(self.sent)}"
            note = {"note_id": f"n{self.sent}", "revision": self.sent, "text": self._feed_random.choice(TEXTS)}
            if draw < 0.10:
                note["note_id"] = earlier
            elif draw < 0.13:
                note |= {"note_id": earlier, "status": "retracted", "text": ""}
            elif draw < 0.15:
                note["replaces"] = earlier
            elif draw < 0.155:
                self._produce(b"{ junk", "junk")
            self._produce(json.dumps(note).encode(), f"patient-{self.sent % 97}")

    def send_text(self, text):
        self.sent += 1
        note = {"note_id": f"special-{self.sent}", "revision": 1, "text": text}
        self._produce(json.dumps(note).encode(), note["note_id"])
        return note["note_id"]

    def send_poison(self, kind):
        self.poisons += 1
        return self.send_text(f"POISON-{kind}")

    @contextmanager
    def lone_worker(self, **variables):
        """Inside the block there is one worker, which starts with these variables; after it, as many as before."""
        fleet, usual, names = self.fleet, self.fleet.variables, list(self.fleet.live)
        for name in names:
            fleet.stop(name)
        fleet.variables = usual | variables
        fleet.start(names[0])
        yield names[0]
        fleet.variables = usual
        fleet.live[names[0]].kill()
        fleet.ended.append(fleet.live.pop(names[0]))
        for name in names:
            fleet.start(name)

    def _produce(self, value, key):
        self._producer.produce(self._topic, value, key)
        self._producer.poll(0)

    def until(self, condition, what):
        """Waits, while notes keep coming and dead workers are restarted."""

        def under_load():
            if time.monotonic() >= self._burst_due:
                self._burst_due = time.monotonic() + 0.5
                self.send(self._burst)
            return condition()

        return self.fleet.until(under_load, what)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= end, "time to pass")

    def settle(self):
        """Waits until every worker has its share of the partitions and has published something more."""
        workers = self.fleet.live

        def shared_out():
            shares = [worker.partitions for worker in workers.values()]
            return all(shares) and sorted(number for share in shares for number in share) == list(range(PARTITIONS))

        self.until(shared_out, "the partitions to be shared out")
        before = {worker: worker.metric("notesieve_notes_total") for worker in workers.values()}
        self.until(
            lambda: all(worker.metric("notesieve_notes_total") > before.get(worker, 0) for worker in workers.values()),
            "every worker to publish",
        )

    def finish(self):
        """Lets the workers catch up, and judges the run."""
        assert self._producer.flush(300) == 0
        self.fleet.drain(900)
        # A transaction that a dead worker left open hides what follows it until it times out.
        deadline = time.monotonic() + 10 * TRANSACTION_SECONDS
        while (judgement := check(self.sandbox)).lost and time.monotonic() < deadline:
            time.sleep(1)
        assert judgement.notes == self.sent, "the notes topic does not hold what was sent"
        return judgement


@contextmanager
def staged(cluster, folder, *, seed=0, workers=1, burst=10, **variables):
    sandbox = Sandbox.on(cluster.address()).create_topics(PARTITIONS)
    with Fleet(sandbox, folder, **VARIABLES | variables) as fleet:
        stage = Stage(cluster, sandbox, fleet, seed, burst)
        for name in "abc"[:workers]:
            fleet.start(name)
        stage.settle()
        yield stage
