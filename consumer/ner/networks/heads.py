"""What turns embeddings into logits."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from notesieve.consumer.ner.networks.crf import Crf
from notesieve.consumer.ner.networks.lstm import BiLstm
from notesieve.consumer.ner.networks.words import SPELLING_BYTES, CharacterEmbedding, Words
from notesieve.consumer.ner.tokens import SHAPE_COUNT

NO_LOSS = -100  # the tag of a piece that teaches nothing

_HIDDEN = 192  # in each direction
_SHAPE_WIDTH = 16


@dataclass(frozen=True)
class PaddedPieces:
    """Each is (rows, pieces)."""

    ids: Tensor
    types: Tensor
    mask: Tensor


def summed_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits.float().flatten(0, -2), targets.flatten(), reduction="sum")


class PieceHead(nn.Module):
    """A linear layer over each piece, after a bi-LSTM or not."""

    def __init__(self, inputs: int, tags: int, recurrent: bool) -> None:
        super().__init__()
        self.lstm = BiLstm(inputs, _HIDDEN, layers=1, dropout=0.1) if recurrent else None
        self.dropout = nn.Dropout(0.1)
        self.classifier = nn.Linear(2 * _HIDDEN if recurrent else inputs, tags)

    def forward(self, embedded: Tensor, pieces: PaddedPieces) -> Tensor:
        logits: Tensor = self.classifier(self.lstm(embedded, pieces.mask) if self.lstm else self.dropout(embedded))
        return logits

    def loss(self, embedded: Tensor, pieces: PaddedPieces, tags: Tensor) -> Tensor:
        return summed_cross_entropy(self(embedded, pieces), tags)


class CrfHead(nn.Module):
    """A two-layer bi-LSTM and a CRF over words. A word is its pieces' mean embedding, its characters and its shape."""

    spellings: Tensor  # (vocabulary, bytes); all zero for special tokens

    def __init__(self, inputs: int, tags: int, vocabulary: int) -> None:
        super().__init__()
        self.register_buffer("spellings", torch.zeros(vocabulary, SPELLING_BYTES, dtype=torch.uint8))
        self.characters = CharacterEmbedding()
        self.shapes = nn.Embedding(SHAPE_COUNT, _SHAPE_WIDTH)
        self.lstm = BiLstm(inputs + CharacterEmbedding.width + _SHAPE_WIDTH, _HIDDEN, layers=2, dropout=0.25)
        self.classifier = nn.Linear(2 * _HIDDEN, tags)
        self.crf = Crf(tags)

    def forward(self, embedded: Tensor, pieces: PaddedPieces) -> Tensor:
        """Log marginals, whose softmax is the marginals: the noise filter reads them as any model's probabilities."""
        words = Words.of(pieces.types, pieces.mask)
        return words.spread(self.crf.log_marginals(self._emissions(embedded, pieces, words), words.mask))

    def loss(self, embedded: Tensor, pieces: PaddedPieces, tags: Tensor) -> Tensor:
        words = Words.of(pieces.types, pieces.mask)
        return self.crf.loss(self._emissions(embedded, pieces, words), words.mask, words.first(tags, NO_LOSS))

    def _emissions(self, embedded: Tensor, pieces: PaddedPieces, words: Words) -> Tensor:
        spellings = self.spellings[pieces.ids]
        is_text = (spellings[..., :1] > 0).to(embedded.dtype)
        mean = words.total(embedded * is_text) / words.total(is_text).clamp(min=1)
        shapes = self.shapes(words.first(pieces.types % SHAPE_COUNT, 0))
        joined = torch.cat([mean, self.characters(words.spellings(spellings)), shapes], dim=-1)
        emissions: Tensor = self.classifier(self.lstm(joined, words.mask))
        return emissions
