"""A worker in a process of its own, seen as an operator sees it: its endpoints, its log and its exit status."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self

from prometheus_client.parser import text_string_to_metric_families

from deploy.kafka.cluster import HOST

ROOT = Path(__file__).parent.parent
NOTESIEVE = (sys.executable, "-m", "notesieve")


def command_environment(variables: Mapping[str, str]) -> dict[str, str]:
    """This process's environment with no settings but the given ones."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NOTESIEVE_")}
    return {**inherited, "PYTHONPATH": str(ROOT), **variables}


def total(exposition: str | Iterable[str], name: str, **labels: str) -> float:
    """The sum of a metric's samples with these labels, over one or more answers of /metrics."""
    texts = [exposition] if isinstance(exposition, str) else exposition
    samples = (sample for text in texts for family in text_string_to_metric_families(text) for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


class WorkerProcess:
    def __init__(
        self, folder: Path, variables: Mapping[str, str], command: Sequence[str] = (*NOTESIEVE, "worker")
    ) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        environment = command_environment({"NOTESIEVE_METRICS_PORT": "0", **variables})
        with (folder / "log").open("wb") as log:
            self.process = subprocess.Popen(command, env=environment, cwd=folder, stdout=log, stderr=log)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def logged(self, event: str) -> list[dict[str, Any]]:
        lines = self.log.splitlines(keepends=True)
        return [json.loads(line) for line in lines if f'"event": "{event}"' in line and line.endswith("\n")]

    def get(self, path: str) -> tuple[int, str]:
        """The status and the body, or 0 while nothing answers."""
        if not (starting := self.logged("starting")):
            return 0, ""
        connection = HTTPConnection(HOST, starting[0]["metrics_port"], timeout=30)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except (OSError, HTTPException):
            return 0, ""
        finally:
            connection.close()

    def metric(self, name: str, **labels: str) -> float:
        lines = (line for line in self.get("/metrics")[1].splitlines() if line.startswith(name))
        return total("\n".join(lines), name, **labels)

    @property
    def partitions(self) -> set[int]:
        """Those that it reports lag for, which are its own."""
        lines = self.get("/metrics")[1].splitlines()
        return {int(line.split('"')[1]) for line in lines if line.startswith("notesieve_lag{")}
