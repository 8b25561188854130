"""The weights of a BERT-family tagger under one set of names, for the back ends that run the encoder themselves."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.model import NerModel


class Unsupported(Exception):
    """A fast path can't serve this model. The message says why."""


class Affine(NamedTuple):
    """A linear layer, whose weight is (outputs, inputs), or the scale and shift of a layer norm."""

    weight: Floats
    bias: Floats


class Layer(NamedTuple):
    query_key_value: Affine
    attention_out: Affine
    attention_norm: Affine
    expand: Affine
    contract: Affine
    output_norm: Affine


@dataclass(frozen=True)
class Bert:
    words: Floats
    positions: Floats
    types: Floats
    embedding_norm: Affine
    layers: tuple[Layer, ...]
    classifier: Affine
    activation: str  # "gelu" or "relu"
    heads: int
    epsilon: float


_BERT_LAYER = (
    "encoder.layer.{}.",
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    ("attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT_LAYER = (
    "transformer.layer.{}.",
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    ("attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
_FAMILIES = {
    "bert": ("bert.", _BERT_LAYER),
    "roberta": ("roberta.", _BERT_LAYER),
    "xlm-roberta": ("roberta.", _BERT_LAYER),
    "distilbert": ("distilbert.", _DISTILBERT_LAYER),
}
_TYPES = "embeddings.token_type_embeddings.weight"


def _current_name(stored_name: str) -> str:
    """The first BERT checkpoints, and what transformers 5.0 saves, call a layer norm's two parts gamma and beta."""
    return stored_name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


class _StoredWeights:
    """Opens the file for each tensor: held open, all that was read of it would stay in memory beside the copies."""

    def __init__(self, folder: Path, prefix: str) -> None:
        self._places: dict[str, tuple[Path, str]] = {}
        for path in folder.glob("model*.safetensors"):
            with safe_open(path, "numpy") as file:
                names = file.keys()
            self._places |= {_current_name(name).removeprefix(prefix): (path, name) for name in names}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Floats:
        path, stored_name = self._places[name]
        with safe_open(path, "numpy") as file:
            weight: Floats = file.get_tensor(stored_name).astype(np.float32, copy=False)
        return weight


def read_bert(model: NerModel) -> Bert:
    config = model.config
    family = config.get("model_type")
    if family not in _FAMILIES:
        raise Unsupported(f"the architecture {family!r} is not one of {', '.join(_FAMILIES)}")
    if (activation := config.get("hidden_act", config.get("activation"))) not in ("gelu", "relu"):
        raise Unsupported("the model's activation is neither GELU nor ReLU")
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise Unsupported("the model's positions are not absolute")
    try:
        return _arrange(model, family, activation)
    except (KeyError, TypeError, SafetensorError) as error:
        raise Unsupported(f"the weights have unexpected names or number types ({error})") from error


def _arrange(model: NerModel, family: str, activation: str) -> Bert:
    prefix, (layer_name, projections, rest) = _FAMILIES[family]
    stored = _StoredWeights(model.folder, prefix)

    def affine(name: str) -> Affine:
        return Affine(stored[f"{name}.weight"], stored[f"{name}.bias"])

    def layer(name: str) -> Layer:
        weights, biases = zip(*(affine(name + projection) for projection in projections), strict=True)
        return Layer(Affine(np.concatenate(weights), np.concatenate(biases)), *(affine(name + part) for part in rest))

    config = model.config
    words = stored["embeddings.word_embeddings.weight"]
    first_position = config["pad_token_id"] + 1 if prefix == "roberta." else 0
    return Bert(
        words=words,
        positions=stored["embeddings.position_embeddings.weight"][first_position:],
        types=stored[_TYPES] if _TYPES in stored else np.zeros_like(words[:1]),
        embedding_norm=affine("embeddings.LayerNorm"),
        layers=tuple(
            layer(layer_name.format(index)) for index in range(config.get("num_hidden_layers") or config["n_layers"])
        ),
        classifier=affine("classifier"),
        activation=activation,
        heads=config.get("num_attention_heads") or config["n_heads"],
        epsilon=config.get("layer_norm_eps", 1e-12),
    )
