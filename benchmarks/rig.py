"""Fresh topics with workers on them and a subscriber behind them, for `end_to_end`."""

import itertools
import json
import os
import re
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, TopicPartition

from benchmarks.worker_process import NOTESIEVE, WorkerProcess, command_environment
from notesieve.shared.kafka import create_admin, create_consumer, create_producer, read_to_end
from notesieve.shared.settings import TopicSettings
from notesieve.shared.sources import load_settings
from notesieve.shared.topics import TopicLayout, ensure_topics

PARTITIONS = 12
_PATIENCE_SECONDS = 3600


@dataclass(frozen=True)
class Setup:
    bootstrap_servers: str
    bundle: Path | None = None
    threads: int | None = None  # for each worker and for `extract`; None shares out the cores


class Rig:
    def __init__(self, folder: Path, variables: dict[str, str], subscriber: Consumer) -> None:
        self.folder = folder
        self.settings = load_settings(environment=variables)
        self.result_topics = (self.settings.strong_topic, self.settings.weak_topic)
        self.workers: list[WorkerProcess] = []
        self._variables = variables
        self._subscriber = subscriber
        self._producer = create_producer(self.settings, {"linger.ms": 0})
        self._note_ids = map(str, itertools.count())

    def command(self, *arguments: str) -> bytes:
        outcome = subprocess.run(
            [*NOTESIEVE, *arguments], env=command_environment(self._variables), capture_output=True
        )
        if outcome.returncode:
            raise RuntimeError(f"notesieve {arguments[0]} failed: {outcome.stderr.decode()}")
        return outcome.stdout

    def records(self, *topics: str) -> list[Message]:
        return list(read_to_end(self.settings, topics))

    def await_partitions(self) -> None:
        def shared_out() -> bool:
            shares = [len(worker.partitions) for worker in self.workers]
            return sum(shares) == PARTITIONS and max(shares) - min(shares) <= 1

        self._until(shared_out, pause=0.5)

    def await_events(self, number: int) -> None:
        received = itertools.accumulate(self._receive(0.5) is not None for _ in itertools.count())
        self._until(lambda: next(received) >= number, pause=0)

    def metrics_at(self, notes: int) -> list[str]:
        """Each worker's /metrics, once they have counted that many notes."""
        self._until(lambda: sum(worker.metric("notesieve_notes_total") for worker in self.workers) >= notes, pause=0.5)
        return [worker.get("/metrics")[1] for worker in self.workers]

    def round_trips(self, texts: Iterator[str], gaps: Sequence[float]) -> list[float]:
        """Sends a note after each gap, whether or not the last is done. Gives the seconds that each then took."""
        start = time.perf_counter()
        due = {next(self._note_ids): start + offset for offset in itertools.accumulate(gaps)}
        unsent = list(due)[::-1]
        arrivals: dict[str, list[float]] = {note_id: [] for note_id in due}

        def step() -> bool:
            while unsent and due[unsent[-1]] <= time.perf_counter():
                note_id = unsent.pop()
                value = json.dumps({"note_id": note_id, "text": next(texts)})
                self._producer.produce(self.settings.notes_topic, value, note_id)
            record = self._receive(max(due[unsent[-1]] - time.perf_counter(), 0) if unsent else 0.1)
            if record is not None:
                arrivals[json.loads(record.key() or b"")[1]].append(time.perf_counter())
            return all(len(times) >= len(self.result_topics) for times in arrivals.values())

        self._until(step, pause=0)
        self._producer.flush()
        return [max(times) - due[note_id] for note_id, times in arrivals.items()]

    def cpu_seconds(self) -> float:
        return sum(sum(psutil.Process(worker.process.pid).cpu_times()[:2]) for worker in self.workers)

    @staticmethod
    def megabytes(worker: WorkerProcess) -> tuple[float, float]:
        """Resident now, and at its peak. Needs Linux."""
        sizes = dict(re.findall(r"(Vm\w+):\s+(\d+) kB", Path(f"/proc/{worker.process.pid}/status").read_text()))
        return int(sizes["VmRSS"]) * 1024 / 1e6, int(sizes["VmHWM"]) * 1024 / 1e6

    def _receive(self, timeout: float) -> Message | None:
        record = self._subscriber.poll(timeout)
        return None if record is None or record.error() else record

    def _until(self, condition: Callable[[], bool], pause: float) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            for worker in self.workers:
                if worker.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"a worker stopped, or results never came. Its log:\n{worker.log}")
            time.sleep(pause)


@contextmanager
def open_rig(setup: Setup, workers: int) -> Iterator[Rig]:
    """Gives the rig once the workers have shared out the partitions, and deletes its topics afterwards."""
    name = f"benchmark-{uuid.uuid4().hex[:8]}"
    values = {setting: f"{name}.{setting}" for setting in TopicSettings.model_fields} | {
        "bootstrap_servers": setup.bootstrap_servers,
        "group": name,
        "bundle": str(setup.bundle.resolve()) if setup.bundle else "",
        "threads": str(setup.threads or max(len(os.sched_getaffinity(0)) // workers, 1)),
        "cache_megabytes": "0",
    }
    variables = {f"NOTESIEVE_{setting.upper()}": value for setting, value in values.items()}
    settings = load_settings(environment=variables)
    ensure_topics(settings, TopicLayout(PARTITIONS))
    admin = create_admin(settings)
    with ExitStack() as stack:
        stack.callback(lambda: [deletion.result() for deletion in admin.delete_topics(list(settings.topics)).values()])
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        subscriber = stack.enter_context(closing(create_consumer(settings, f"{name}-subscriber")))
        rig = Rig(folder, variables, subscriber)
        subscriber.assign(
            [TopicPartition(t, n, OFFSET_BEGINNING) for t in rig.result_topics for n in range(PARTITIONS)]
        )
        rig.workers += [stack.enter_context(WorkerProcess(folder / str(n), variables)) for n in range(workers)]
        rig.await_partitions()
        yield rig
