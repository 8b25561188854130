"""The ways to run an encoder. `choose.py` picks one."""

from typing import Protocol

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.windows import Windows


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    def logits(self, windows: Windows) -> Floats:
        """(positions, the model's tags), for at least one window."""
