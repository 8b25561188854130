"""Apache Kafka's jars, and the Java that they need."""

import hashlib
import re
import shutil
import subprocess
from pathlib import Path

from deploy.maven import DEPENDENCY_PLUGIN, LaunchError, cache_folder, download, fetching

_POM = Path(__file__).with_name("pom.xml")
_LEAST_JAVA = 17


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
        with fetching("Apache Kafka", folder) as jars:
            download(jars, "--file", str(_POM), f"{DEPENDENCY_PLUGIN}:copy-dependencies")
    return str(folder / "*")


def _java_version() -> int:
    if not shutil.which("java"):
        return 0
    banner = subprocess.run(["java", "-version"], capture_output=True, text=True).stderr
    found = re.search(r'version "(\d+)', banner)
    return int(found[1]) if found else 0


def _folder() -> Path:
    return cache_folder(f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}")
