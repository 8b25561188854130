"""The settings of a training run."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_OLD_SHARE = 0.3


class Head(StrEnum):
    LINEAR = "linear"
    BILSTM = "bilstm"
    BILSTM_CRF = "bilstm-crf"


@dataclass(frozen=True)
class Schedule:
    """A schedule says how weights are optimised, whatever they learn."""

    epochs: int = 5
    batch_tokens: int = 768  # padding counted
    learning_rate: float | None = None  # None: by the encoder's width
    warm_up: float = 0.1  # of the steps
    weight_decay: float = 0.01
    seed: int = 0

    def learning_rate_for(self, hidden_size: int) -> float:
        """The default is 2e-4 for MiniLM and 5e-5 for BERT-base, the rates that are known to suit them."""
        return self.learning_rate or 2e-4 * (384 / max(hidden_size, 384)) ** 2

    def share_of_peak_rate(self, share_done: float) -> float:
        """The rate rises in a straight line, and then falls in one."""
        return share_done / self.warm_up if share_done < self.warm_up else (1 - share_done) / (1 - self.warm_up)


@dataclass(frozen=True)
class Recipe:
    """A recipe says what is trained."""

    encoders: tuple[str, ...] = (DEFAULT_ENCODER,)
    vectors: Path | None = None  # a GloVe-format file, in place of encoders
    head: Head = Head.LINEAR
    labels_every_piece: bool = True
    swap_share: float = 0.25  # of the mentions whose type has a list of names
    rough_share: float = 0.0  # of the notes, for each kind of damage
    old_share: float | None = None  # of each weight, that a model which goes on from another takes from that one

    def old_share_for(self, gains_types: bool) -> float:
        """The old weights know nothing of a new type, so going back to them would undo it."""
        if self.old_share is None:
            return 0.0 if gains_types else DEFAULT_OLD_SHARE
        return self.old_share
