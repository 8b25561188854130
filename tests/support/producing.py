"""Runs `notesieve produce` as a user would."""

import os
import subprocess
import sys

from notesieve.producer.publisher import Publisher

PRODUCE = [sys.executable, "-m", "notesieve", "produce"]


def environment(sandbox=None):
    return os.environ | (sandbox.environment | {"NOTESIEVE_BROKER_TIMEOUT": "120"} if sandbox else {})


def produce(*arguments, sandbox=None, stdin=""):
    command = [*PRODUCE, *map(str, arguments)]
    return subprocess.run(command, env=environment(sandbox), input=stdin, capture_output=True, text=True, timeout=300)


def publish(notes, settings):
    """Send the notes and return how many, once Kafka has them all. If it lacks any, raise the first failure."""
    answers = []
    with Publisher(settings) as publisher:
        for note in notes:
            publisher.send(note, answers.append)
    for error in filter(None, answers):
        raise error
    return len(answers)
