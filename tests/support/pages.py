"""Runs the commands of a page of the manual as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.worker_process import ROOT, command_environment

_SHELL = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "NOTESIEVE_THREADS": "1"}


def shell_blocks(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def follow(commands, folder, variables=None):
    environment = command_environment(_SHELL | (variables or {}))
    run = subprocess.run(["bash", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run
