"""`python -m deploy.registry` runs Apicurio's Schema Registry on loopback until Ctrl-C, with no Docker.

It keeps its schemas in memory and has no login, so it is for trying notesieve and for its tests.
"""

import argparse
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from deploy.kafka.cluster import HOST
from deploy.kafka.jars import missing_tools
from deploy.maven import DEPENDENCY_PLUGIN, LaunchError, cache_folder, download, fetching
from notesieve.shared.errors import NotesieveError

_NAME, _VERSION = "apicurio-registry-app", "2.3.1.Final"
_JAVA = ("java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
_API = "/apis/ccompat/v6"  # where it speaks Confluent's API
_START_SECONDS = 300


@contextmanager
def local_registry(port: int) -> Iterator[str]:
    """Runs a registry for the length of the block, and gives its URL."""
    command = [*_JAVA, f"-Dquarkus.http.host={HOST}", f"-Dquarkus.http.port={port}", "-jar", str(_jar())]
    if _answers(port):
        raise LaunchError(f"a registry already listens on port {port}: choose another with --port")
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _answers(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    ending = log.read()[-3000:].decode(errors="replace")
                    raise LaunchError(f"the registry did not start. Its log ends:\n{ending}")
                time.sleep(0.2)
            yield f"http://{HOST}:{port}{_API}"
        finally:
            process.kill()


def _answers(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=10)) as connection:
        connection.request("GET", f"{_API}/subjects")
        return connection.getresponse().status == HTTPStatus.OK
    return False


def _jar() -> Path:
    folder = cache_folder(f"{_NAME}-{_VERSION}")
    if advice := missing_tools() or (not folder.is_dir() and not shutil.which("mvn") and "install Maven"):
        raise LaunchError(f"can't run the registry: {advice}")
    if not folder.is_dir():
        _fetch(folder)
    return folder / f"{_NAME}-{_VERSION}-runner.jar"


def _fetch(folder: Path) -> None:
    with fetching("Apicurio Registry", folder) as files:
        download(files, f"{DEPENDENCY_PLUGIN}:copy", f"-Dartifact=io.apicurio:{_NAME}:{_VERSION}:tar.gz:all")
        packed = files / f"{_NAME}-{_VERSION}-all.tar.gz"
        with tarfile.open(packed) as archive:
            archive.extractall(files, filter="data")
        packed.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.registry", description=__doc__)
    parser.add_argument("--port", type=int, default=8081)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), local_registry(parser.parse_args().port) as url:
        print(f"The registry is ready at {url}. Ctrl-C stops it.", flush=True)
        while True:
            time.sleep(60)


if __name__ == "__main__":
    try:
        main()
    except NotesieveError as error:
        sys.exit(str(error))
