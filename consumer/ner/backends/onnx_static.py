"""The graph in integers with scales that are fixed beforehand, so that windows can share a call."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.backends.bert import Affine, Bert, Layer
from notesieve.consumer.ner.backends.onnx_graph import FUSED, FloatGraph, rounded

_ONE = np.float32(1)
_HEADROOM = 1.15  # for values beyond those of the sample


class Range(NamedTuple):
    """The extremes that were seen in each channel of a linear layer's input."""

    low: Floats
    high: Floats


class _Grid(NamedTuple):
    """How a linear layer's input lies in bytes: a value is `(byte - zero) * steps`, with a step for each channel."""

    steps: Floats
    zero: np.uint8


class StaticGraph(FloatGraph):
    def __init__(self, bert: Bert, ranges: Iterable[Range], *, for_amx: bool) -> None:
        """`ranges` has one for each linear layer, in the order in which they run. `for_amx` changes only the speed."""
        super().__init__(bert)
        self._ranges = iter(ranges)
        # The runtime's convolution for weights around 0 is its fastest with VNNI, but only its general one uses AMX.
        self._weights_zero = np.int8(1 if for_amx else 0)

    def attention(self, hidden: str, layer: Layer) -> str:
        grid, out_grid = self._next_grid(layer.query_key_value), self._next_grid(layer.attention_out)
        query, key, value = map(Affine, *(np.split(part, 3) for part in layer.query_key_value))
        given = self._to_bytes(hidden, grid)
        # Attention only mixes values, so values in steps give an output in steps.
        parts = [self._product(given, grid, part) for part in (query, key, _in_steps(value, out_grid))]
        attended = self.op("Attention", *parts, q_num_heads=self.bert.heads, kv_num_heads=self.bert.heads)
        return self._product(self.op("QuantizeLinear", attended, _ONE, out_grid.zero), out_grid, layer.attention_out)

    def feed_forward(self, hidden: str, layer: Layer) -> str:
        if self.bert.activation != "relu":
            return super().feed_forward(hidden, layer)
        grid, out_grid = self._next_grid(layer.expand), self._next_grid(layer.contract)
        expand = _in_steps(layer.expand, out_grid)
        weight, scale = rounded(expand.weight * grid.steps)
        # A convolution of width 1 is the fastest product from bytes to bytes. No byte is below 0, and that is ReLU.
        active = self.op(
            "QLinearConv",
            *(self._to_bytes(hidden, grid), _ONE, grid.zero),
            *(weight[:, :, None] + self._weights_zero, scale, self._weights_zero),
            *(_ONE, out_grid.zero),
            np.round(expand.bias / scale).astype(np.int32),
            domain=FUSED,
            channels_last=1,
        )
        return self._product(active, out_grid, layer.contract)

    def linear(self, value: str, layer: Affine) -> str:
        grid = self._next_grid(layer)
        return self._product(self._to_bytes(value, grid), grid, layer)

    def _next_grid(self, layer: Affine) -> _Grid:
        """A few channels are far larger than the rest, and input and weights share that burden equally.

        This is SmoothQuant (Xiao et al. 2023). A channel that was quiet in the sample gets the room of a middling one.
        """
        low, high = next(self._ranges)
        size = np.maximum(-low, high)
        size = size.clip(min=max(np.median(size), 1e-3))
        shares = np.sqrt(size / np.linalg.norm(layer.weight, axis=0).clip(min=1e-6))
        below, above = (-low / shares).max(initial=0), (high / shares).max(initial=1e-3)
        return _Grid(shares * (below + above) * _HEADROOM / 255, np.uint8(round(255 * below / (below + above))))

    def _to_bytes(self, value: str, grid: _Grid) -> str:
        # QuantizeLinear could take a step for each channel, but is then dozens of times slower than these two.
        return self.op("QuantizeLinear", self.op("Mul", value, 1 / grid.steps), _ONE, grid.zero)

    def _product(self, given: str, grid: _Grid, layer: Affine) -> str:
        weight, scale = rounded(layer.weight * grid.steps)
        return self.op("MatMulIntegerToFloat", given, weight.T, _ONE, scale, grid.zero, "", layer.bias, domain=FUSED)


def _in_steps(layer: Affine, grid: _Grid) -> Affine:
    """The same layer, with its outputs counted in the steps of the grid."""
    return Affine(layer.weight / grid.steps[:, None], layer.bias / grid.steps)
