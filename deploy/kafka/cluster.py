"""Starts and stops the nodes of a KRaft cluster on loopback."""

import base64
import secrets
import socket
import subprocess
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from deploy.kafka.jars import classpath
from deploy.maven import LaunchError
from notesieve.shared.kafka import broker_answers, create_admin
from notesieve.shared.settings import KafkaSettings

HOST = "127.0.0.1"
_START_SECONDS = 300
_JAVA = (
    "java",
    "-Xms64m",
    "-Xmx384m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
)


class Cluster:
    """Every node is both broker and controller. As a context manager, it runs for the length of the block.

    `listeners` adds client listeners, by name and security protocol, to the one named PLAINTEXT.
    """

    def __init__(
        self,
        folder: Path,
        *,
        nodes: int = 1,
        port: int | None = None,
        listeners: Mapping[str, str] | None = None,
        properties: Mapping[str, object] | None = None,
    ) -> None:
        self.nodes = range(1, nodes + 1)
        self.processes: dict[int, subprocess.Popen[bytes]] = {}
        self._folder = folder
        self._classpath = classpath()
        self._id = base64.b32encode(secrets.token_bytes(15)).decode()[:21] + "A"  # 16 bytes in base64
        self._protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self._properties = properties or {}
        places = [(node, listener) for node in self.nodes for listener in self._protocols]
        self._ports = dict(zip(places, free_ports(len(places)), strict=True))
        if port is not None:
            _require_free(port)
            self._ports[1, "PLAINTEXT"] = port

    def address(self, listener: str = "PLAINTEXT") -> str:
        return ",".join(self._address(node, listener) for node in self.nodes)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Starts every node that is not running, and returns when all answer."""
        stopped = [node for node in self.nodes if node not in self.processes]
        for node in stopped:
            self._format(node)
        for node in stopped:
            self.processes[node] = self._java(node, "kafka.Kafka", self._file(node))
        for node in stopped:
            self._await(node)

    def kill(self, node: int) -> None:
        process = self.processes.pop(node)
        process.kill()
        process.wait()

    def stop(self) -> None:
        """The data is scratch, and a node that has lost its quorum never finishes a clean stop."""
        for node in list(self.processes):
            self.kill(node)

    def _address(self, node: int, listener: str) -> str:
        return f"{HOST}:{self._ports[node, listener]}"

    def _file(self, node: int) -> Path:
        return self._folder / f"node-{node}.properties"

    def _log(self, node: int) -> Path:
        return self._folder / f"node-{node}.log"

    def _java(self, node: int, *arguments: str | Path) -> subprocess.Popen[bytes]:
        with self._log(node).open("ab") as log:
            command = [*_JAVA, "-cp", self._classpath, *arguments]
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _format(self, node: int) -> None:
        if self._file(node).exists():
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        self._file(node).write_text("".join(f"{name}={value}\n" for name, value in self._configuration(node).items()))
        arguments = ("format", "--cluster-id", self._id, "--config", self._file(node))
        if self._java(node, "kafka.tools.StorageTool", *arguments).wait():
            raise self._failure(node)

    def _await(self, node: int) -> None:
        admin = create_admin(KafkaSettings(bootstrap_servers=self._address(node, "PLAINTEXT")), {"log_level": 0})
        deadline = time.monotonic() + _START_SECONDS
        while not broker_answers(admin, timeout=1):
            if self.processes[node].poll() is not None or time.monotonic() > deadline:
                raise self._failure(node)

    def _failure(self, node: int) -> LaunchError:
        return LaunchError(f"Kafka did not start. Its log ends:\n{self._log(node).read_text(errors='replace')[-3000:]}")

    def _configuration(self, node: int) -> dict[str, object]:
        listeners = {name: f"{name}://{self._address(node, name)}" for name in self._protocols}
        replicas = min(len(self.nodes), 3)
        in_sync = replicas // 2 + 1
        return {
            "node.id": node,
            "process.roles": "broker,controller",
            "controller.quorum.voters": ",".join(f"{n}@{self._address(n, 'CONTROLLER')}" for n in self.nodes),
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAINTEXT",
            "listeners": ",".join(listeners.values()),
            "advertised.listeners": ",".join(listeners.values()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in self._protocols.items()),
            "log.dirs": (self._folder / f"node-{node}").as_posix(),
            "num.partitions": 4,
            "default.replication.factor": replicas,
            "min.insync.replicas": in_sync,
            "offsets.topic.replication.factor": replicas,
            "offsets.topic.num.partitions": 2,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": in_sync,
            "transaction.state.log.num.partitions": 2,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "num.network.threads": 2,
            "num.io.threads": 4,
            "log.cleaner.dedupe.buffer.size": 4 * 2**20,
            "log.index.size.max.bytes": 2**20,
            **self._properties,
        }


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError):
        raise LaunchError(f"can't listen on port {port}: choose another with --port") from None
