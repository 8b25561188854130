"""Apache Kafka's jars, fetched once with Maven into the user's cache folder."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from notesieve.shared.errors import NotesieveError

_POM = Path(__file__).with_name("pom.xml")
_COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_LEAST_JAVA = 17


class LaunchError(NotesieveError):
    """The local broker could not be fetched or started."""


def missing_tools() -> str | None:
    """What to install before a broker can start, if anything."""
    if _java_version() < _LEAST_JAVA:
        return f"install Java {_LEAST_JAVA} or later and Maven (Debian: apt install default-jre-headless maven)"
    if not _folder().is_dir() and not shutil.which("mvn"):
        return "install Maven (Debian: apt install maven)"
    return None


def classpath() -> str:
    if advice := missing_tools():
        raise LaunchError(f"can't run Kafka: {advice}")
    folder = _folder()
    if not folder.is_dir():
        _fetch(folder)
    return str(folder / "*")


def _java_version() -> int:
    if not shutil.which("java"):
        return 0
    banner = subprocess.run(["java", "-version"], capture_output=True, text=True).stderr
    found = re.search(r'version "(\d+)', banner)
    return int(found[1]) if found else 0


def _folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "notesieve" / f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}"


def _fetch(folder: Path) -> None:
    print(f"Fetching Apache Kafka with Maven, once, into {folder}", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        jars = Path(scratch) / "jars"
        command = ["mvn", "--batch-mode", "--quiet", "--file", str(_POM), _COPY_GOAL, f"-DoutputDirectory={jars}"]
        maven = subprocess.run(command, capture_output=True, text=True)
        if maven.returncode:
            raise LaunchError(f"Maven could not fetch Kafka:\n{maven.stdout[-2000:]}")
        try:
            jars.rename(folder)  # so that the folder is whole or absent
        except OSError:
            if not folder.is_dir():  # else another process was quicker
                raise
