import subprocess
import sys

import pytest

# Sends itself SIGTERM at the first import of the command line's library.
STOPPED_WHILE_IMPORTING = """
import os, runpy, signal, sys
def stop(event, arguments):
    if event == "import" and arguments[0] == "typer":
        os.kill(os.getpid(), signal.SIGTERM)
sys.addaudithook(stop)
runpy.run_module("notesieve", run_name="__main__")
"""


@pytest.mark.parametrize(("command", "is_clean"), [("worker", True), ("sink", True), ("produce", False)])
def test_sigterm_in_a_services_first_moments_is_a_clean_stop(command, is_clean):
    done = subprocess.run([sys.executable, "-c", STOPPED_WHILE_IMPORTING, command, "--help"], capture_output=True)
    assert (done.returncode == 0, done.stdout) == (is_clean, b"")
