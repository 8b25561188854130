"""Runs `notesieve` as a user would, and makes events by hand."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from notesieve.consumer.events import result_events
from notesieve.consumer.results import Entity, Result, Step
from notesieve.shared.events import Note

_ROOT = Path(__file__).parents[2]


@contextmanager
def started(*arguments, environment=None, **streams):
    """The process, with pipes of bytes. It is killed if it outlives the block."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("NOTESIEVE_")}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
    command = [sys.executable, "-m", "notesieve", *map(str, arguments)]
    env = clean | {"COLUMNS": "120", "NOTESIEVE_THREADS": "1"} | (environment or {})
    with subprocess.Popen(command, cwd=_ROOT, env=env, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(*arguments, stdin=b"", **options):
    with started(*arguments, **options) as process:
        out, err = process.communicate(stdin, timeout=300)
    return subprocess.CompletedProcess(arguments, process.returncode, (out or b"").decode(), err.decode())


def json_lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def events_of(text, *found, include_text=True, **note):
    """A note's strong and weak events. Each of `found` is a string of the text, its verdict and its assertion."""
    entities = tuple(
        Entity(
            label="problem",
            text=name,
            start=text.index(name),
            end=text.index(name) + len(name),
            verdict=verdict,
            probability=0.25,
            ner_score=0.9,
            assertion=assertion,
            section=None,
            path=(Step("Span_joint_prob", "<=", 0.5, 0.4),) if verdict == "weak" else (),
            features=np.zeros(0),
        )
        for name, verdict, assertion in found
    )
    result = Result(Note(**{"note_id": "n1", "text": text, **note}), entities, tokens=0)
    return result_events(result, bundle="b", backend="onnx", timestamp_ms=1, include_text=include_text)
