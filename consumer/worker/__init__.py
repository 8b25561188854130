"""This package is the service. `loop` is the place to start reading; each of its steps is a module of that name."""

from notesieve.consumer.worker.loop import Worker
from notesieve.consumer.worker.service import running, serve

__all__ = ["Worker", "running", "serve"]
