import tomllib
from pathlib import Path

from tests.support.commands import finished


def test_version_is_that_of_the_package():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    done = finished("--version")
    assert (done.returncode, done.stdout) == (0, f"notesieve {project['version']}\n")
