import json
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import logging, sys, threading, warnings
from notesieve.shared.logs import configure_logging, get_logger
from notesieve.shared.settings import LogSettings

def fail():
    raise ValueError(sys.argv[1])

configure_logging(LogSettings())
get_logger("notesieve.consumer.step").debug("too_quiet")
get_logger("notesieve.consumer.step").info("done", offset=7)
logging.getLogger("pypdf").warning(f"bad object {sys.argv[1]}")
warnings.warn(sys.argv[1])
thread = threading.Thread(target=fail)
thread.start()
thread.join()
fail()
"""


def test_logs_are_json_and_hold_nothing_that_a_library_or_an_exception_quoted():
    command = [sys.executable, "-c", PROGRAM, "MARKER"]
    log = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True).stderr
    lines = [json.loads(line) for line in log.splitlines()]
    assert [line["event"] for line in lines] == ["done", *["library_message_withheld"] * 2, *["uncaught_exception"] * 2]
    assert (lines[0]["level"], lines[0]["offset"]) == ("info", 7)
    assert lines[-1]["error"] == "ValueError"
    assert lines[-1]["traceback"][-1].endswith("in fail")
    assert "MARKER" not in log
