"""The built wheel, away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from tests.support.models import ROOT

# Fails the program if Python code in it looks up a name or opens a connection. librdkafka's loopback broker is in C.
OFFLINE = """
import sys
def refuse(event, arguments):
    if event == "socket.connect" or (event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"):
        raise SystemExit(f"tried the network: {event}")
sys.addaudithook(refuse)
import notesieve.cli, notesieve.consumer
assert notesieve.consumer.__file__.startswith(sys.argv.pop(1))
notesieve.cli.main()
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(folder / "site"), "XDG_CACHE_HOME": str(folder / "cache")}
        command = [sys.executable, "-c", OFFLINE, str(folder / "site"), *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_extract_works_offline_from_the_wheel(installed, tmp_path):
    (tmp_path / "note.txt").write_text("No pneumonia.")
    strong, _ = map(json.loads, installed("extract", str(tmp_path / "note.txt")).splitlines())
    assert [(entity["text"], entity["assertion"]) for entity in strong["entities"]] == [("pneumonia", "absent")]


def test_the_demo_works_offline_from_the_wheel(installed):
    assert "biomarker" in installed("demo")
