"""A worker, Prometheus and one labelled feed on fresh topics, for `drift`."""

import json
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import httpx

from benchmarks.prometheus_process import SCRAPE_SECONDS, Prometheus, running_prometheus
from benchmarks.review_process import ReviewProcess
from benchmarks.worker_process import NOTESIEVE, WorkerProcess, command_environment
from deploy.kafka.cluster import free_ports
from notesieve.corpora import AnnotatedNote
from notesieve.shared.events import Answer, EntityEvent, ResultEvent, Verdict
from notesieve.shared.kafka import create_admin, create_producer, read_to_end
from notesieve.shared.settings import TopicSettings
from notesieve.shared.sources import load_settings
from notesieve.shared.topics import TopicLayout, ensure_topics

FEED = "lab"
WINDOW_SECONDS = 300
FIGURES = (
    "estimated_precision:before_filter",
    "estimated_precision:after_filter",
    "estimated_true_positives_lost:ratio",
)
_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Scrape:
    """What Prometheus said after `sent` notes."""

    sent: int
    window_start: int  # the first note in its five-minute window
    estimates: dict[str, float]  # by `FIGURES`
    alerts: list[str]


@dataclass(frozen=True)
class Published:
    note: int  # in the order of sending
    bundle: str
    verdict: Verdict
    entity: EntityEvent
    answer: Answer  # by the labels


@dataclass
class Stage:
    folder: Path
    variables: dict[str, str]
    worker: WorkerProcess
    prometheus: Prometheus
    review_port: int
    speed: float

    def __post_init__(self) -> None:
        self.settings = load_settings(environment=self.variables)
        self.sent: list[tuple[float, AnnotatedNote]] = []
        self.readings: list[Scrape] = []
        self._producer = create_producer(self.settings, {"linger.ms": 0})

    def send(self, notes: Sequence[AnnotatedNote]) -> None:
        """One note in each second of the rules' time."""
        start = time.monotonic()
        for number, note in enumerate(notes):
            time.sleep(max(start + number / self.speed - time.monotonic(), 0))
            value = {"note_id": str(len(self.sent)), "source": FEED, "text": note.text}
            self._producer.produce(self.settings.notes_topic, json.dumps(value))
            self.sent.append((time.monotonic(), note))
            if len(self.sent) % SCRAPE_SECONDS == 0:
                self._read()

    def settle(self) -> None:
        """Until Prometheus has counted every note."""
        self._producer.flush()
        wait_until(lambda: self.value("sum(notesieve_notes_total)") == len(self.sent))

    def value(self, expression: str) -> float | None:
        return next((value for _, value in self.prometheus.query(expression)), None)

    def alerts(self) -> list[str]:
        return sorted({labels["alertname"] for labels, _ in self.prometheus.query('ALERTS{alertstate="firing"}')})

    def results(self) -> list[ResultEvent]:
        records = read_to_end(self.settings, (self.settings.strong_topic, self.settings.weak_topic))
        return [ResultEvent.model_validate_json(record.value() or b"") for record in records]

    def published(self) -> list[Published]:
        return [
            Published(number, event.bundle, event.verdict, entity, _answer(entity, self.sent[number][1]))
            for event in self.results()
            for number in [int(event.note_id)]
            for entity in event.entities
        ]

    @contextmanager
    def reviewed(self, since: datetime, reviews: int) -> Iterator[None]:
        """Answers what the page deals, from the labels, and keeps the service up for the length of the block."""
        answers = {each.entity.id: each.answer for each in self.published()}
        flags = ("--port", str(self.review_port), "--since", since.isoformat())
        with (
            ReviewProcess(self.folder / "review", self.variables, *flags) as service,
            httpx.Client(base_url=service.url, timeout=60, trust_env=False) as page,
        ):
            for _ in range(reviews):
                if case := page.post("api/next", json={}).raise_for_status().json()["case"]:
                    given = {"entity_id": case["id"], "reviewer": "labels", "answer": answers[case["id"]]}
                    page.post("api/answer", json=given).raise_for_status()
            yield

    def refit(self, since: datetime, out: Path) -> str:
        command = [*NOTESIEVE, "fit", "--feedback", "--since", since.isoformat(), "--out", str(out)]
        return subprocess.check_output(command, env=command_environment(self.variables | {"COLUMNS": "110"}), text=True)

    def promote(self, bundle: Path) -> None:
        (self.folder / "next").symlink_to(bundle)
        (self.folder / "next").replace(self.folder / "current")

    def _read(self) -> None:
        selector = f'{{label="(all)", feed="{FEED}", window="5m"}} and on (bundle) notesieve_bundle_info'
        estimates = {
            name: found for name in FIGURES if (found := self.value(f"notesieve:{name}{selector}")) is not None
        }
        opened = time.monotonic() - WINDOW_SECONDS / self.speed
        before = sum(when < opened for when, _ in self.sent)
        self.readings.append(Scrape(len(self.sent), before, estimates, self.alerts()))


@contextmanager
def open_stage(bootstrap_servers: str, bundle: Path, speed: float) -> Iterator[Stage]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "current").symlink_to(bundle.resolve())
        name = f"drift-{uuid.uuid4().hex[:8]}"
        values = {setting: f"{name}.{setting}" for setting in TopicSettings.model_fields}
        values |= {"bootstrap_servers": bootstrap_servers, "group": name, "bundle": str(folder / "current")}
        # At the default rates a few hundred short notes would leave a hundred entities to review.
        values |= {"feeds": FEED, "threads": "1", "audit_strong_rate": "0.4", "audit_weak_rate": "0.6"}
        variables = {f"NOTESIEVE_{setting.upper()}": value for setting, value in values.items()}
        settings = load_settings(environment=variables)
        ensure_topics(settings, TopicLayout(partitions=1))
        admin = create_admin(settings)
        stack.callback(lambda: [gone.result() for gone in admin.delete_topics(list(settings.topics)).values()])
        worker = stack.enter_context(WorkerProcess(folder / "worker", variables))
        wait_until(lambda: worker.partitions)
        ports = [worker.logged("starting")[0]["metrics_port"], *free_ports(1)]
        prometheus = stack.enter_context(running_prometheus(folder / "prometheus", ports, speed))
        yield Stage(folder, variables, worker, prometheus, ports[1], speed)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the worker or Prometheus has stopped")
        time.sleep(0.3)


def _answer(entity: EntityEvent, note: AnnotatedNote) -> Answer:
    touched = [mention for mention in note.mentions if mention.start < entity.end and entity.start < mention.end]
    if not touched:
        return "not_an_entity"
    if (touched[0].start, touched[0].end) != (entity.start, entity.end):
        return "wrong_span"
    return "right" if touched[0].label == entity.label else "wrong_label"
