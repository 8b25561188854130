"""`python -m tests.support.faulty_worker`: the real `notesieve worker`, with faults wrapped around its parts.

- A note whose text holds POISON-RAISE, -HANG, -SPIN, -KILL or -BACKEND does that to the pipeline, and a record that
  holds POISON-READ kills the process as it is read. With TEST_CURED set, none does.
- TEST_BROKEN=RAISE (or another of those words) does it for every note.
- TEST_SECONDS_PER_NOTE slows the pipeline. With TEST_SLOW=SLICES, a note that holds SLOW logs `slow_note` and takes a
  minute, in slices. With TEST_SLOW=CALL it takes that minute in one call.
- TEST_MEMORY_CHARACTERS kills the process on more text than that at once, as a memory limit near its idle size does.
- TEST_SECONDS_TO_LOAD slows the loading of the bundle, and TEST_SECONDS_PER_TICK the main thread's checks.
- A file named `trigger` in the working folder, holding a step and a signal, makes the process send itself that signal
  the next time that a batch with results passes that step. In place of a signal, HANG makes it hang there.

With NOTESIEVE_PROCESSES, the children have the pipeline's faults too, and they share even a batch of two short notes.
"""

import os
import re
import signal
import sys
import time
from pathlib import Path

from notesieve.shared.errors import BackendError
from notesieve.shared.logs import get_logger

COMMAND = (sys.executable, "-m", "tests.support.faulty_worker")
STEPS = ("inferred", "begun", "half_produced", "produced", "offsets_sent", "committed")
TRIGGER = Path("trigger")


def reach(step):
    if TRIGGER.exists() and (words := TRIGGER.read_text().split())[:1] == [step]:
        TRIGGER.unlink()
        strike(words[1], "")
        os.kill(os.getpid(), signal.Signals[words[1]])
        time.sleep(0.2)  # another thread may be the one to take the signal


def strike(poison, text):
    if poison == "RAISE":
        raise ValueError(f"can't handle {text!r}")  # as libraries do, it quotes its input
    if poison == "BACKEND":
        raise BackendError("the GPU has fallen off the bus")
    if poison == "KILL":
        os.kill(os.getpid(), signal.SIGKILL)
    if poison == "HANG":
        time.sleep(3600)
    if poison == "SPIN":
        re.match(r"(a+)+$", "a" * 99 + "b")  # never lets go of the interpreter's lock


def dawdle(stopwatch):
    get_logger("notesieve.test").info("slow_note")
    for _ in range(600):
        if os.environ["TEST_SLOW"] == "SLICES":
            stopwatch.checkpoint()
        time.sleep(0.1)


def poisoned(process):
    def wrapped(pipeline, notes, stopwatch=None):
        for note in notes:
            strike(os.environ.get("TEST_BROKEN"), note.text)
            if "TEST_CURED" not in os.environ and (found := re.search(r"POISON-(\w+)", note.text)):
                strike(found[1], note.text)
            if "TEST_SLOW" in os.environ and "SLOW" in note.text:
                dawdle(stopwatch)
        if sum(len(note.text) for note in notes) > float(os.environ.get("TEST_MEMORY_CHARACTERS", "inf")):
            strike("KILL", "")
        time.sleep(float(os.environ.get("TEST_SECONDS_PER_NOTE", 0)) * len(notes))
        return process(pipeline, notes, stopwatch)

    return wrapped


def stepped(infer):
    def wrapped(*arguments, **options):
        inferred = infer(*arguments, **options)
        if inferred.served:
            reach("inferred")
        return inferred

    return wrapped


def poisoned_reader(decode_record):
    def wrapped(data, **options):
        if data and b"POISON-READ" in data and "TEST_CURED" not in os.environ:
            strike("KILL", "")
        return decode_record(data, **options)

    return wrapped


class SteppedProducer:
    """Flushes before each step, so that the broker really holds what the step leaves behind."""

    def __init__(self, producer):
        self._producer = producer
        self._produced = 0

    def __getattr__(self, name):
        return getattr(self._producer, name)

    def __len__(self):
        return len(self._producer)

    def _reach(self, step):
        if self._produced and TRIGGER.exists():
            self._producer.flush(30)
            reach(step)

    def produce(self, *arguments, **options):
        if not self._produced:
            reach("begun")
        self._producer.produce(*arguments, **options)
        self._produced += 1
        if self._produced == 1:  # a note's strong event, without its weak one
            self._reach("half_produced")

    def flush(self, timeout):
        self._reach("produced")
        self._produced = 0
        return self._producer.flush(timeout)

    def begin_transaction(self):
        self._produced = 0
        self._producer.begin_transaction()

    def send_offsets_to_transaction(self, *arguments):
        self._reach("produced")
        self._producer.send_offsets_to_transaction(*arguments)
        self._reach("offsets_sent")

    def commit_transaction(self, timeout):
        self._producer.commit_transaction(timeout)
        self._reach("committed")


def main():
    from notesieve import __main__ as command
    from notesieve.consumer.pipeline import Pipeline
    from notesieve.consumer.pool import child, sizes
    from notesieve.consumer.worker import commit, decode, loop, service

    Pipeline.process = poisoned(Pipeline.process)
    if sys.argv[1:]:
        child.main()
        return
    child.COMMAND = COMMAND
    sizes._LEAST_CHARACTERS = 1
    load, seconds = Pipeline.load, float(os.environ.get("TEST_SECONDS_TO_LOAD", 0))
    Pipeline.load = lambda **arguments: time.sleep(seconds) or load(**arguments)
    service._TICK_SECONDS = float(os.environ.get("TEST_SECONDS_PER_TICK", service._TICK_SECONDS))
    decode.decode_record = poisoned_reader(decode.decode_record)
    loop.infer = stepped(loop.infer)
    create_producer = commit.create_producer
    commit.create_producer = lambda *arguments: SteppedProducer(create_producer(*arguments))
    sys.argv[1:] = ["worker"]
    command.main()


if __name__ == "__main__":
    main()
