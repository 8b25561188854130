"""Workers for tests: in a thread, or as processes that are restarted as an orchestrator would."""

import itertools
import subprocess

from confluent_kafka import KafkaException, TopicPartition
from prometheus_client import generate_latest

from benchmarks.worker_process import NOTESIEVE, WorkerProcess, command_environment
from notesieve.consumer.worker import running
from notesieve.shared.kafka import create_consumer
from tests.support.faulty_worker import COMMAND as FAULTY_WORKER
from tests.support.kafka import wait_for

QUICK = {
    "NOTESIEVE_THREADS": "1",
    "NOTESIEVE_DEVICE": "cpu",
    "NOTESIEVE_BROKER_TIMEOUT": "120",
    "NOTESIEVE_KAFKA_CONSUMER_SESSION_TIMEOUT_MS": "3000",
    "NOTESIEVE_KAFKA_CONSUMER_HEARTBEAT_INTERVAL_MS": "300",
}


def note(name, text="Tamoxifen for pneumonia.", **fields):
    return {"note_id": str(name), "text": text, "revision": 1, **fields}


def notesieve(sandbox, *arguments, **variables):
    environment = command_environment(sandbox.environment | QUICK | variables)
    return subprocess.run([*NOTESIEVE, *arguments], env=environment, capture_output=True, text=True, timeout=300)


def drained(sandbox):
    """A condition: the group has committed past every note that the topic holds now."""
    settings = sandbox.settings()
    ends = {record.partition(): record.offset() + 1 for record in sandbox.records(settings.notes_topic)}
    consumer = create_consumer(settings, settings.group)

    def condition():
        try:
            committed = consumer.committed([TopicPartition(settings.notes_topic, number) for number in ends], 1)
        except KafkaException:
            return False
        return all(done.offset >= ends[done.partition] for done in committed)

    return condition


def drain(sandbox, pipeline, **changes):
    """Runs a worker in a thread until it has caught up, and gives its metrics."""
    done = drained(sandbox)
    with running(sandbox.settings(shutdown_timeout=120, **changes), pipeline) as thread:
        wait_for(lambda: thread.check() or done(), "the worker to catch up")
    return generate_latest(thread.worker.metrics.registry).decode()


class Fleet:
    """Every process starts in a new, empty folder, so none can learn anything from its predecessor's disk."""

    def __init__(self, sandbox, folder, **variables):
        self.variables = sandbox.environment | QUICK | variables
        self.live = {}  # by worker id
        self.ended = []
        self._sandbox = sandbox
        self._folders = (folder / f"worker-{number}" for number in itertools.count())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.live.values():
            worker.kill()

    def spawn(self, name="a", **variables):
        """A process that the fleet does not look after."""
        variables = self.variables | {"NOTESIEVE_WORKER_ID": name} | variables
        given = {variable: value for variable, value in variables.items() if value is not None}
        return WorkerProcess(next(self._folders), given, FAULTY_WORKER)

    def start(self, name="a"):
        self.live[name] = self.spawn(name)
        return self.live[name]

    def stop(self, name="a"):
        """Sends SIGTERM, and gives the exit status."""
        worker = self.live[name]
        worker.process.terminate()
        status = worker.process.wait(120)
        self.ended.append(self.live.pop(name))
        return status

    def tend(self):
        for name, worker in self.live.items():
            if worker.process.poll() is not None:
                self.ended.append(worker)
                self.start(name)

    def until(self, condition, what="the condition", seconds=300):
        try:
            return wait_for(lambda: self.tend() or condition(), what, seconds)
        except AssertionError as error:
            error.add_note(self.logs[-6000:])
            raise

    def drain(self, seconds=300):
        self.until(drained(self._sandbox), "the workers to catch up", seconds)

    @property
    def logs(self):
        return "\n".join(worker.log for worker in [*self.ended, *self.live.values()])
