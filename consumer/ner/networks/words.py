"""Gathers a window's pieces into words, and embeds the words' characters."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from notesieve.consumer.ner.tokens import SHAPE_COUNT

SPELLING_BYTES = 24  # of a word's UTF-8; the rest is not read


@dataclass(frozen=True)
class Words:
    """Padding belongs to a spare word after each row's last, which the methods drop."""

    of_piece: Tensor  # (rows, pieces)
    opening: Tensor  # (rows, pieces), true at a word's first piece
    mask: Tensor  # (rows, words)

    @classmethod
    def of(cls, types: Tensor, mask: Tensor) -> "Words":
        opening = types >= SHAPE_COUNT
        opening[:, 0] = True  # a special token, or the rest of a word that the window's edge cut
        counts = opening.sum(dim=1, keepdim=True)
        most = int(counts.max())
        of_piece = (opening.cumsum(dim=1) - 1).masked_fill(~mask, most)
        return cls(of_piece, opening, torch.arange(most, device=mask.device) < counts)

    def first(self, values: Tensor, fill: int) -> Tensor:
        """(rows, pieces) to (rows, words)."""
        return values.new_full(self.mask.shape, fill).masked_scatter(self.mask, values[self.opening])

    def total(self, values: Tensor) -> Tensor:
        """(rows, pieces, width) to (rows, words, width)."""
        rows, words = self.mask.shape
        sums = values.new_zeros(rows, words + 1, values.shape[-1])
        return sums.scatter_add(1, self.of_piece[..., None].expand_as(values), values)[:, :-1]

    def spread(self, values: Tensor) -> Tensor:
        """(rows, words, width) to (rows, pieces, width)."""
        return values.take_along_dim(self.of_piece.clamp(max=values.shape[1] - 1)[..., None], dim=1)

    def spellings(self, of_pieces: Tensor) -> Tensor:
        """Joins the pieces' zero-padded bytes: (rows, pieces, bytes) to (rows, words, bytes)."""
        lengths = (of_pieces > 0).sum(dim=-1)
        before = lengths.cumsum(dim=1) - lengths
        in_word = before - (before * self.opening).cummax(dim=1).values
        source = torch.arange(SPELLING_BYTES, device=lengths.device) - in_word[..., None]
        return self.total(of_pieces.long().take_along_dim(source.clamp(min=0), dim=-1) * (source >= 0))


class CharacterEmbedding(nn.Module):
    """The strongest response of each filter to any three bytes of the word."""

    width = 64

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(256, 24, padding_idx=0)
        self.filters = nn.Conv1d(24, self.width, kernel_size=3, padding=1)

    def forward(self, spellings: Tensor) -> Tensor:
        responses: Tensor = self.filters(self.table(spellings.flatten(0, 1)).mT)
        return responses.amax(dim=-1).view(*spellings.shape[:2], self.width)
