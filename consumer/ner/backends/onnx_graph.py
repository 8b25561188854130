"""Writes a BERT-family tagger as an ONNX graph of fused operators, straight from its weights and with no torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.backends.bert import Affine, Bert, Layer

FUSED = "com.microsoft"
_INPUTS = ("ids", "types", "positions")

# Without VNNI, x86 adds two products in 16 bits, which full 8-bit weights can overflow. 7 bits can't, so every
# processor computes the same integers.
_WEIGHT_BITS = 7


def rounded(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Gives (outputs, inputs) in integers, and each output's scale."""
    scale = np.abs(weight).max(axis=1).clip(min=1e-12) / (2 ** (_WEIGHT_BITS - 1) - 1)
    return np.round(weight / scale[:, None]).astype(np.int8), scale


class FloatGraph:
    """The graph reads `ids` and `types`, each (windows, length), and `positions`, which is (1, length)."""

    def __init__(self, bert: Bert) -> None:
        self.bert = bert
        # Filled in place, since each of onnx's helpers that wraps a finished part copies all its weights.
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [None, "length"]) for name in _INPUTS]
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid(FUSED, 1)]
        self._model = helper.make_model(helper.make_graph([], "tagger", inputs, []), ir_version=9, opset_imports=opsets)

    def build(self) -> ModelProto:
        bert = self.bert
        tables = zip((bert.words, bert.types, bert.positions), _INPUTS, strict=True)
        words, types, positions = (self.op("Gather", table, name) for table, name in tables)
        hidden = self._add_and_norm(self.op("Add", words, types), positions, bert.embedding_norm)
        for layer in bert.layers:
            hidden = self._add_and_norm(self.attention(hidden, layer), hidden, layer.attention_norm)
            hidden = self._add_and_norm(self.feed_forward(hidden, layer), hidden, layer.output_norm)
        self.give(FloatGraph.linear(self, hidden, bert.classifier))
        return self._model

    def attention(self, hidden: str, layer: Layer) -> str:
        joined = self.linear(hidden, layer.query_key_value)
        parts = [f"{joined}.{part}" for part in range(3)]
        self._model.graph.node.append(helper.make_node("Split", [joined], parts, axis=-1, num_outputs=3))
        attended = self.op("MultiHeadAttention", *parts, domain=FUSED, num_heads=self.bert.heads)
        return self.linear(attended, layer.attention_out)

    def feed_forward(self, hidden: str, layer: Layer) -> str:
        expanded = self.linear(hidden, layer.expand)
        active = (
            self.op("Gelu", expanded, domain=FUSED) if self.bert.activation == "gelu" else self.op("Relu", expanded)
        )
        return self.linear(active, layer.contract)

    def linear(self, value: str, layer: Affine) -> str:
        return self.op("Add", self.op("MatMul", value, layer.weight.T), layer.bias)

    def op(self, kind: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        """Adds an operator, and gives the name of its output. An input is such a name, or a constant."""
        nodes = self._model.graph.node
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        nodes.append(helper.make_node(kind, names, [f"value{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def give(self, value: str) -> None:
        self._model.graph.output.append(helper.make_tensor_value_info(value, TensorProto.FLOAT, None))

    def _constant(self, array: np.ndarray | np.generic) -> str:
        constants = self._model.graph.initializer
        constants.append(numpy_helper.from_array(np.asarray(array), f"constant{len(constants)}"))
        return str(constants[-1].name)

    def _add_and_norm(self, value: str, residual: str, norm: Affine) -> str:
        # Two operators, because the runtime's fused SkipLayerNormalization is several times slower than they are.
        return self.op("LayerNormalization", self.op("Add", value, residual), *norm, epsilon=self.bert.epsilon)


class DynamicGraph(FloatGraph):
    """Its products are in integers, with a scale that each call finds for its own input. So a call is one window."""

    def linear(self, value: str, layer: Affine) -> str:
        weight, scale = rounded(layer.weight)
        return self.op("DynamicQuantizeMatMul", value, weight.T, scale, "", layer.bias, domain=FUSED)
