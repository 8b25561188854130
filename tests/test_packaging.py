"""The built wheel, away from the checkout, and with none of the libraries that the light install leaves out."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.shared.errors import ConfigError
from notesieve.shared.light import LEFT_OUT
from tests.support.models import ROOT
from tests.support.released import STORED

# Fails the program if Python code in it looks up a name or opens a connection. librdkafka's loopback broker is in C.
# It also hides the libraries that the light install leaves out.
PRELUDE = f"""
import sys
def refuse(event, arguments):
    if event == "socket.connect" or (event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"):
        raise SystemExit(f"tried the network: {{event}}")
sys.addaudithook(refuse)
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {list(LEFT_OUT)} else find(name, *rest)
import notesieve.cli, notesieve.consumer
assert notesieve.consumer.__file__.startswith(sys.argv.pop(1))
"""
NOTES = STORED / "site" / "notes.jsonl"


def build(source, target, folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder], cwd=source, check=True)
    return next(folder.iterdir())


def checksums(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {entry.filename: entry.CRC for entry in archive.infolist()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(ROOT, "wheel", tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """Runs a command, or other code, from a folder that holds a user's own consumer.py, producer.py and shared.py."""
    site, project = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("project")
    shutil.unpack_archive(wheel, site, "zip")
    for name in ("consumer", "producer", "shared"):
        (project / f"{name}.py").write_text('OWNER = "user"\n')

    def run(*arguments, code="notesieve.cli.main()", status=0):
        environment = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(project / "cache")}
        command = [sys.executable, "-c", PRELUDE + code, site, *arguments]
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stderr
        return done

    return run


def test_the_wheel_has_one_import_name_and_every_module(wheel):
    files = checksums(wheel)
    assert {name.partition("/")[0] for name in files if ".dist-info/" not in name} == {"notesieve"}
    for package in ("consumer", "producer", "shared"):
        modules = {f"notesieve/{path.relative_to(ROOT).as_posix()}" for path in (ROOT / package).rglob("*.py")}
        assert modules and modules <= files.keys()


def test_a_wheel_built_from_the_sdist_is_the_same(wheel, tmp_path):
    with tarfile.open(build(ROOT, "sdist", tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    assert checksums(build(source, "wheel", tmp_path / "wheel")) == checksums(wheel)


def test_a_users_own_consumer_module_and_the_extractor_work_side_by_side(installed):
    code = "import consumer; print(consumer.OWNER, notesieve.Extractor().extract('No pneumonia.')[0].text)"
    assert installed(code=code).stdout == "user pneumonia\n"


def test_extract_works_offline_from_the_wheel(installed, tmp_path):
    (tmp_path / "note.txt").write_text("No pneumonia.")
    strong, _ = map(json.loads, installed("extract", tmp_path / "note.txt").stdout.splitlines())
    assert [(entity["text"], entity["assertion"]) for entity in strong["entities"]] == [("pneumonia", "absent")]


def test_evaluate_works_offline_in_the_light_install(installed, tmp_path):
    report = json.loads(installed("evaluate", NOTES, "--json", "--html", tmp_path / "report.html").stdout)
    assert report["overall"]["notesieve"]["recall"]["value"] > 0.5


def test_the_demo_works_offline_from_the_wheel(installed):
    assert "biomarker" in installed("demo").stdout


def test_every_module_that_reads_or_serves_notes_loads_in_the_light_install(installed):
    packages = ("shared", "producer", "review", "sink", "consumer/worker", "consumer/metrics", "consumer/annotators")
    paths = (path for package in packages for path in (ROOT / "notesieve" / package).rglob("*.py"))
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for path in paths]
    assert "notesieve.review" in modules
    installed(*modules, code="for name in sys.argv[1:]: __import__(name)")


@pytest.mark.parametrize(
    ("arguments", "library"),
    [
        (("train", NOTES, "--out", "model"), "torch"),
        (("extract", NOTES, "--backend", "torch"), "torch"),
        (("assertions", "fit", NOTES, "--out", "weights.json"), "scikit-learn"),
    ],
)
def test_a_command_that_needs_the_full_install_says_so_in_one_line(installed, arguments, library):
    errors = installed(*arguments, status=2).stderr
    assert errors.splitlines()[-1].startswith(f"notesieve: this needs {library}")
    assert "`pip install .`" in errors and "Traceback" not in errors


def test_the_light_list_is_pyprojects_with_only_the_named_libraries_left_out():
    everything = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    light = subprocess.check_output([sys.executable, "-S", "-m", "deploy.light", "--list"], cwd=ROOT, text=True)
    assert light.splitlines() == [line for line in everything if Requirement(line).name not in LEFT_OUT.values()]
    assert {"torch", "transformers"} <= {Requirement(line).name for line in set(everything) - set(light.splitlines())}


def test_a_gpu_host_with_no_torch_uses_the_cpu_and_says_so_unless_the_gpu_was_asked_for(monkeypatch, caplog):
    monkeypatch.setattr(ctypes, "CDLL", lambda driver: None)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert resolve_device("auto") == "cpu"
    assert "the CPU will be used" in caplog.text and "`pip install .`" in caplog.text
    with pytest.raises(ConfigError, match="cuda needs torch"):
        resolve_device("cuda")


def test_the_python_api_names_what_to_install_too(installed):
    last_line = installed(code="notesieve.Extractor(device='cpu', backend='torch')", status=1).stderr.splitlines()[-1]
    assert "ConfigError" in last_line and "needs torch: `pip install torch`" in last_line
