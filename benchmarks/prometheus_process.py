"""A real Prometheus on loopback, with the rules of deploy/prometheus."""

import json
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.worker_process import ROOT
from deploy.kafka.cluster import HOST, free_ports

RULE_FILES = [ROOT / "deploy" / "prometheus" / name for name in ("recording.yml", "alerts.yml")]
SCRAPE_SECONDS = 15

_DURATION = re.compile(r"(\[|for: )(\d+)([mh])")
_PATIENCE_SECONDS = 300


class Prometheus:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def query(self, expression: str) -> list[tuple[dict[str, str], float]]:
        return [(each["metric"], float(each["value"][1])) for each in self.get("query", query=expression)["result"]]

    def get(self, path: str, **parameters: str | float) -> Any:
        return self._client.get(f"/api/v1/{path}", params=parameters).raise_for_status().json()["data"]

    def scrapes(self, port: int) -> bool:
        try:
            return bool(self.query(f'up{{instance="{HOST}:{port}"}} == 1'))
        except httpx.HTTPError:
            return False


@contextmanager
def running_prometheus(folder: Path, ports: Sequence[int], speed: float) -> Iterator[Prometheus]:
    """Gives it once it scrapes the first port. Its intervals and the rules' durations are divided by `speed`."""

    def shortened(found: re.Match[str]) -> str:
        seconds = int(found[2]) * {"m": 60, "h": 3600}[found[3]]
        return f"{found[1]}{round(1000 * seconds / speed)}ms"

    folder.mkdir()
    for rules in RULE_FILES:
        (folder / rules.name).write_text(_DURATION.sub(shortened, rules.read_text()))
    interval = f"{round(1000 * SCRAPE_SECONDS / speed)}ms"
    config = {
        "global": {"scrape_interval": interval, "evaluation_interval": interval},
        "rule_files": [rules.name for rules in RULE_FILES],
        "scrape_configs": [{"job_name": "all", "static_configs": [{"targets": [f"{HOST}:{port}" for port in ports]}]}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"{HOST}:{free_ports(1)[0]}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(["prometheus", *flags], cwd=folder, stderr=log) as process,
        httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client,
    ):
        try:
            prometheus, deadline = Prometheus(client), time.monotonic() + _PATIENCE_SECONDS
            while not prometheus.scrapes(ports[0]):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Prometheus does not scrape. Its log:\n{(folder / 'log').read_text()}")
                time.sleep(0.3)
            yield prometheus
        finally:
            process.kill()
