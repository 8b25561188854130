"""The service. `loop` is the place to start reading; each of its steps is a module of that name."""

from consumer.worker.loop import Worker
from consumer.worker.service import running, serve

__all__ = ["Worker", "running", "serve"]
