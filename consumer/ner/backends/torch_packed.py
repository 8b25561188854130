"""The GPU's fast path: a BERT-family encoder over windows packed end to end, in seven kernels a layer."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.backends.bert import Affine, read_bert
from notesieve.consumer.ner.backends.torch_attention import attention_on
from notesieve.consumer.ner.backends.torch_batches import precision_on, to_device
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.windows import Windows


class _Affine(NamedTuple):
    weight: Tensor
    bias: Tensor


class _Block(NamedTuple):
    """Half a layer: the norm before it, the product that goes into it, and the weight of the one that comes out."""

    norm: _Affine
    inward: _Affine
    outward: Tensor


class PackedForward:
    def __init__(self, model: NerModel, device: torch.device) -> None:
        bert = read_bert(model)
        self.device, self._attend = device, attention_on(device)
        self._heads, self._epsilon, self._gelu = bert.heads, bert.epsilon, bert.activation == "gelu"
        self._words, self._types, self._positions = map(self._moved, (bert.words, bert.types, bert.positions))
        self._layers: list[tuple[_Block, _Block]] = []
        norm = bert.embedding_norm
        for layer in bert.layers:
            attention = self._block(norm, layer.query_key_value, layer.attention_out)
            self._layers.append((attention, self._block(layer.attention_norm, layer.expand, layer.contract)))
            norm = layer.output_norm
        self._last_norm, self._classifier = self._affine(*norm), self._affine(*bert.classifier)

    def __call__(self, windows: Windows) -> Tensor:
        inputs = to_device(np.concatenate([windows.ids, windows.types, windows.bounds], dtype=np.int32), self.device)
        return self.encode(inputs, len(windows.ids), int(windows.lengths.max()))

    def encode(self, inputs: Tensor, tokens: int, longest: int) -> Tensor:
        """Gives (tokens, tags) in float32. `inputs` has the ids, the types and the bounds end to end, for one copy."""
        ids, types, bounds = inputs.tensor_split([tokens, 2 * tokens])
        hidden = self._embedded(ids, types, bounds)
        for attention, feed_forward in self._layers:
            hidden = self._normed(hidden, attention.norm)
            projected = functional.linear(hidden, *attention.inward).view(tokens, 3, self._heads, -1)
            hidden.addmm_(self._attend(projected, bounds, longest).flatten(1), attention.outward.T)

            hidden = self._normed(hidden, feed_forward.norm)
            weight, bias = feed_forward.inward
            # On CUDA this GELU is the tanh form, which is within 0.0005 of the exact one.
            hidden.addmm_(torch._addmm_activation(bias, hidden, weight.T, use_gelu=self._gelu), feed_forward.outward.T)
        return functional.linear(self._normed(hidden, self._last_norm), *self._classifier).float()

    def _embedded(self, ids: Tensor, types: Tensor, bounds: Tensor) -> Tensor:
        places = torch.arange(len(ids), dtype=bounds.dtype, device=self.device)
        positions = places - bounds.index_select(0, torch.searchsorted(bounds[1:], places, right=True))
        embedded = self._words.index_select(0, ids).add_(self._types.index_select(0, types))
        return embedded.add_(self._positions.index_select(0, positions))

    def _normed(self, hidden: Tensor, norm: _Affine) -> Tensor:
        return functional.layer_norm(hidden, hidden.shape[-1:], *norm, eps=self._epsilon)

    def _block(self, norm: Affine, inward: Affine, outward: Affine) -> _Block:
        """One kernel can add a bias to a product, or the residual, but not both.

        So the norm adds the outward bias to the residual beforehand, and the inward bias takes it out again.
        """
        return _Block(
            norm=self._affine(norm.weight, norm.bias + outward.bias),
            inward=self._affine(inward.weight, inward.bias - inward.weight @ outward.bias),
            outward=self._moved(outward.weight),
        )

    def _affine(self, weight: Floats, bias: Floats) -> _Affine:
        return _Affine(self._moved(weight), self._moved(bias))

    def _moved(self, weight: Floats) -> Tensor:
        return torch.from_numpy(weight).to(self.device, precision_on(self.device))
