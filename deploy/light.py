"""`python -m deploy.light` installs notesieve into the running Python, with only what serving on a CPU needs."""

import argparse
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from notesieve.shared.light import LEFT_OUT

ROOT = Path(__file__).parent.parent


def light_requirements() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [line for line in project["dependencies"] if re.split(r"[^\w.-]", line)[0] not in LEFT_OUT.values()]


def install() -> int:
    """Return pip's exit status. An extra can only add libraries, so the package goes in without its own list."""
    pip = [sys.executable, "-m", "pip", "install"]
    libraries = [*pip, "--no-warn-conflicts", *light_requirements()]
    return subprocess.call(libraries) or subprocess.call([*pip, "--no-deps", ROOT])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m deploy.light", description=__doc__)
    parser.add_argument("--list", action="store_true", help="print the requirements, and install nothing")
    if parser.parse_args().list:
        print(*light_requirements(), sep="\n")
    else:
        sys.exit(install())
