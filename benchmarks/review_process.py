"""The review service in a process of its own."""

import time
from collections.abc import Mapping
from pathlib import Path

from benchmarks.worker_process import NOTESIEVE, WorkerProcess

_PATIENCE_SECONDS = 300


class ReviewProcess(WorkerProcess):
    def __init__(self, folder: Path, variables: Mapping[str, str], *flags: str) -> None:
        super().__init__(folder, variables, (*NOTESIEVE, "review", "--port", "0", *flags))

    @property
    def url(self) -> str:
        """Waits until it has read the topics."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (serving := self.logged("serving")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the review service did not start. Its log:\n{self.log}")
            time.sleep(0.1)
        return str(serving[0]["url"])

    @property
    def port(self) -> int:
        return int(self.url.rstrip("/").rpartition(":")[2])
