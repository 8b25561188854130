"""A fixed batch on which a fast path must agree with the reference before it may serve."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.backends.bert import Unsupported
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.tokens import tokenize
from notesieve.consumer.ner.windows import Windows, frame

FLOAT_TOLERANCE = 0.02

_SEGMENTS = (
    "No fever.",
    "Core biopsy of the left breast: invasive ductal carcinoma, grade 2, HER2 negative.\nStaged as pT1c pN0.",
    "She moved from Boston to Lisbon in May, where the Red Cross clinic stopped her warfarin and ordered a chest CT.",
    "MEDICATIONS: metformin 500 mg twice daily; lisinopril 10 mg. Dialysis resumes after the hernia repair.",
)


@dataclass(frozen=True)
class Probe:
    windows: Windows
    logits: Floats

    @classmethod
    def record(cls, model: NerModel, reference: Backend) -> "Probe":
        windows, _ = frame(tokenize(model.tokenizer, _SEGMENTS), model.framing)
        return cls(windows, reference.logits(windows))

    @classmethod
    def read(cls, path: Path) -> "Probe":
        stored = load_file(path)
        return cls(Windows(stored["ids"], stored["types"], stored["bounds"]), stored["logits"])

    def serialise(self) -> bytes:
        """A bundle stores the reference's answer, so that a CPU worker never has to load torch."""
        return save(vars(self.windows) | {"logits": self.logits})

    def error_of(self, backend: Backend) -> float:
        """The size of the difference in logits, as a share of their own spread. NaN counts as infinite."""
        difference = backend.logits(self.windows) - self.logits
        return float(np.nan_to_num(np.sqrt(difference.var(axis=1).sum() / self.logits.var(axis=1).sum()), nan=np.inf))

    def check(self, backend: Backend, tolerance: float = FLOAT_TOLERANCE) -> None:
        if (error := self.error_of(backend)) > tolerance:
            raise Unsupported(f"its logits differ from the reference's by {error:.1%} on the probe batch")
