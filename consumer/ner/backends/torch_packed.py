"""The GPU's fast path: a BERT-family encoder over windows packed end to end, with no padding at all."""

from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional
from torch.nn.attention.varlen import varlen_attn

from notesieve.consumer.arrays import Floats, row_of
from notesieve.consumer.ner.backends.bert import Affine, read_bert
from notesieve.consumer.ner.backends.torch_batches import precision_on, to_device
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.windows import Windows

_Pair = tuple[torch.Tensor, torch.Tensor]


class PackedForward:
    def __init__(self, model: NerModel, device: torch.device) -> None:
        def move(weight: Floats) -> torch.Tensor:
            return torch.from_numpy(weight).to(device, precision_on(device))

        def move_pair(affine: Affine) -> _Pair:
            return move(affine.weight), move(affine.bias)

        bert = read_bert(model)
        self._device, self._heads, self._epsilon = device, bert.heads, bert.epsilon
        self._words, self._types, self._positions = move(bert.words), move(bert.types), move(bert.positions)
        self._embedding_norm, self._classifier = move_pair(bert.embedding_norm), move_pair(bert.classifier)
        self._layers = [[move_pair(part) for part in layer] for layer in bert.layers]

    def __call__(self, windows: Windows) -> torch.Tensor:
        offsets = np.arange(len(windows.ids)) - windows.bounds[row_of(windows.bounds)]
        ids, types, positions = to_device(np.stack([windows.ids, windows.types, offsets]), self._device)
        bounds, longest = to_device(windows.bounds.astype(np.int32), self._device), int(windows.lengths.max())

        hidden = self._norm(self._words[ids] + self._types[types] + self._positions[positions], self._embedding_norm)
        for query_key_value, attention_out, attention_norm, expand, contract, output_norm in self._layers:
            projected = functional.linear(hidden, *query_key_value).view(len(ids), 3, self._heads, -1)
            attended = _attend(projected, bounds, longest).flatten(1)
            hidden = self._norm(functional.linear(attended, *attention_out).add_(hidden), attention_norm)
            expanded = functional.gelu(functional.linear(hidden, *expand))
            hidden = self._norm(functional.linear(expanded, *contract).add_(hidden), output_norm)
        return functional.linear(hidden, *self._classifier)

    def _norm(self, hidden: torch.Tensor, norm: _Pair) -> torch.Tensor:
        return functional.layer_norm(hidden, hidden.shape[-1:], *norm, eps=self._epsilon)


def _attend(projected: torch.Tensor, bounds: torch.Tensor, longest: int) -> torch.Tensor:
    """(positions, 3, heads, width) to (positions, heads, width). Each window attends to itself alone."""
    if projected.is_cuda:
        query, key, value = projected.unbind(1)
        attended = varlen_attn(query, key, value, bounds, bounds, longest, longest)
        assert isinstance(attended, torch.Tensor)
        return attended
    # The variable-length kernel exists only for CUDA.
    by_window = (projected[start:stop].permute(1, 2, 0, 3) for start, stop in pairwise(bounds.tolist()))
    return torch.cat([functional.scaled_dot_product_attention(q, k, v).transpose(0, 1) for q, k, v in by_window])
