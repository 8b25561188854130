"""Writes a BERT-family tagger as an ONNX graph of fused operators, straight from its weights and with no torch."""

from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from notesieve.consumer.ner.backends.bert import Affine, Bert

_FUSED = "com.microsoft"
_INPUTS = ("ids", "types", "positions")


def build_graph(bert: Bert, weight_bits: int | None) -> ModelProto:
    """The graph reads one window: `ids`, `types` and `positions`, each (1, length). None keeps float32 weights."""
    graph = _Graph(bert.epsilon, weight_bits)
    words, types, positions = (
        graph.op("Gather", graph.constant(table), name)
        for name, table in zip(_INPUTS, (bert.words, bert.types, bert.positions), strict=True)
    )
    hidden = graph.add_and_norm(graph.op("Add", words, types), positions, bert.embedding_norm)
    for layer in bert.layers:
        query, key, value = graph.split_in_three(graph.linear(hidden, layer.query_key_value))
        attended = graph.op("MultiHeadAttention", query, key, value, domain=_FUSED, num_heads=bert.heads)
        hidden = graph.add_and_norm(graph.linear(attended, layer.attention_out), hidden, layer.attention_norm)
        expanded = graph.activate(graph.linear(hidden, layer.expand), bert.activation)
        hidden = graph.add_and_norm(graph.linear(expanded, layer.contract), hidden, layer.output_norm)
    return graph.finish(graph.float_linear(hidden, bert.classifier))


class _Graph:
    def __init__(self, epsilon: float, weight_bits: int | None) -> None:
        self._epsilon, self._weight_bits = epsilon, weight_bits
        # Filled in place, since each of onnx's helpers that wraps a finished part copies all its weights.
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "length"]) for name in _INPUTS]
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1)]
        self._model = helper.make_model(helper.make_graph([], "tagger", inputs, []), ir_version=9, opset_imports=opsets)
        self._nodes, self._constants = self._model.graph.node, self._model.graph.initializer

    def constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def split_in_three(self, value: str) -> list[str]:
        outputs = [f"{value}.{part}" for part in range(3)]
        self._nodes.append(helper.make_node("Split", [value], outputs, axis=-1, num_outputs=3))
        return outputs

    def activate(self, value: str, activation: str) -> str:
        return self.op("Gelu", value, domain=_FUSED) if activation == "gelu" else self.op("Relu", value)

    def add_and_norm(self, value: str, residual: str, norm: Affine) -> str:
        # Two operators, because the runtime's fused SkipLayerNormalization is three times slower than they are.
        total = self.op("Add", value, residual)
        return self.op("LayerNormalization", total, *map(self.constant, norm), epsilon=self._epsilon)

    def float_linear(self, value: str, layer: Affine) -> str:
        return self.op("Add", self.op("MatMul", value, self.constant(layer.weight.T)), self.constant(layer.bias))

    def linear(self, value: str, layer: Affine) -> str:
        """In integers, each output has its own weight scale, and the window its own scale for the input."""
        if self._weight_bits is None:
            return self.float_linear(value, layer)
        scale = np.abs(layer.weight).max(axis=1).clip(min=1e-12) / (2 ** (self._weight_bits - 1) - 1)
        weight = np.round(layer.weight.T / scale).astype(np.int8)
        inputs = (value, self.constant(weight), self.constant(scale), "", self.constant(layer.bias))
        return self.op("DynamicQuantizeMatMul", *inputs, domain=_FUSED)

    def finish(self, logits: str) -> ModelProto:
        self._model.graph.output.append(helper.make_tensor_value_info(logits, TensorProto.FLOAT, None))
        return self._model
