"""Puts a fresh head on pre-trained encoders or word vectors, and saves the result."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from tokenizers import Tokenizer
from transformers import AutoModel, AutoModelForTokenClassification

from notesieve.consumer.ner.model import TRAINING_KEY, NerModel, framing_of
from notesieve.consumer.ner.networks.heads import CrfHead
from notesieve.consumer.ner.networks.tagger import MODEL_TYPE, Tagger
from notesieve.consumer.ner.networks.words import SPELLING_BYTES
from notesieve.consumer.ner.tags import TagSet, bio_tags
from notesieve.consumer.ner.tokens import SHAPE_COUNT
from notesieve.shared.errors import ConfigError
from notesieve.training.pretrained import Pretrained
from notesieve.training.recipe import Head, Recipe
from notesieve.training.vectors import read_vectors


@dataclass(frozen=True)
class Untrained:
    """A network that is about to be trained, with all that its folder will need."""

    network: Any
    config: dict[str, Any]
    tokenizer: Tokenizer
    tuned: Sequence[Any]  # the encoders in it that learn
    transformers_tokenizer: Any = None  # where transformers can load the model too

    def as_model(self, folder: Path) -> NerModel:
        tags = TagSet.of(list(self.config["id2label"].values()))
        return NerModel(folder, self.config, self.tokenizer, framing_of(self.tokenizer, self.config), tags)

    def save(self, folder: Path) -> None:
        """Weights are stored in float16."""
        if self.transformers_tokenizer:
            self.transformers_tokenizer.save_pretrained(folder)
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        (folder / "config.json").write_text(json.dumps(self.config, indent=2, sort_keys=True) + "\n")
        weights = {
            name: value.to("cpu", torch.float16 if value.is_floating_point() else value.dtype)
            for name, value in self.network.state_dict().items()
        }
        (folder / "model.partial").write_bytes(save(weights, metadata={"format": "pt"}))
        (folder / "model.partial").replace(folder / "model.safetensors")


def new_network(recipe: Recipe, labels: Sequence[str]) -> Untrained:
    tags = dict(enumerate(bio_tags(labels)))
    if recipe.vectors:
        return _over_vectors(recipe, recipe.vectors, tags)
    first, *others = sources = [Pretrained.open(name) for name in recipe.encoders]
    for other in others:
        if other.tokenizer.get_vocab() != first.tokenizer.get_vocab():
            raise ConfigError(
                f"{first.name} and {other.name} have different vocabularies, so they can't read the same tokens. "
                "`notesieve adapt` makes a domain encoder with a general one's vocabulary"
            )
    if recipe.head == Head.LINEAR and not others:
        return _token_classifier(recipe, first, tags)
    return _over_encoders(recipe, sources, tags)


def _token_classifier(recipe: Recipe, source: Pretrained, tags: dict[int, str]) -> Untrained:
    """Makes a plain Hugging Face model, which the fast back ends can serve."""
    indexes = {tag: index for index, tag in tags.items()}
    network, _ = source.load(AutoModelForTokenClassification, id2label=tags, label2id=indexes)
    training = {"labels_every_piece": recipe.labels_every_piece, "word_shapes": _add_word_shapes(network.base_model)}
    config = network.config.to_diff_dict() | {"architectures": [type(network).__name__], TRAINING_KEY: training}
    return Untrained(network, config, source.tokenizer, [network.base_model], source.transformers_tokenizer())


def _over_encoders(recipe: Recipe, sources: Sequence[Pretrained], tags: dict[int, str]) -> Untrained:
    encoders = [source.load(AutoModel)[0] for source in sources]
    tuned = [] if recipe.head == Head.BILSTM_CRF else encoders
    for encoder in tuned:
        _add_word_shapes(encoder)
    tokenizer, settings = sources[0].tokenizer, [encoder.config.to_diff_dict() for encoder in encoders]
    config = _tagger_config(recipe, tags, tokenizer) | {
        "encoders": settings,
        "pad_token_id": settings[0].get("pad_token_id"),
        "max_position_embeddings": min(each.get("max_position_embeddings", 512) for each in settings),
    }
    return Untrained(_tagger(config, tokenizer, encoders), config, tokenizer, tuned)


def _over_vectors(recipe: Recipe, path: Path, tags: dict[int, str]) -> Untrained:
    tokenizer, vectors = read_vectors(path)
    config: dict[str, Any] = _tagger_config(recipe, tags, tokenizer) | {"encoders": [], "vector_size": vectors.shape[1]}
    tagger = _tagger(config, tokenizer, [])
    tagger.get_parameter("vectors.weight").copy_(torch.from_numpy(vectors))
    return Untrained(tagger, config, tokenizer, [])


def _tagger_config(recipe: Recipe, tags: dict[int, str], tokenizer: Tokenizer) -> dict[str, Any]:
    by_word = recipe.head == Head.BILSTM_CRF
    every_piece = recipe.labels_every_piece and not by_word
    return {
        "model_type": MODEL_TYPE,
        "head": recipe.head.value,
        "id2label": tags,
        "vocab_size": tokenizer.get_vocab_size(),
        TRAINING_KEY: {"labels_every_piece": every_piece, "word_shapes": True, "word_starts": by_word},
    }


def _tagger(config: dict[str, Any], tokenizer: Tokenizer, encoders: Sequence[torch.nn.Module]) -> Tagger:
    tagger = Tagger(config, encoders)
    if isinstance(tagger.head, CrfHead):
        pieces = tokenizer.decode_batch([[index] for index in range(config["vocab_size"])])
        spelt = np.array([piece.strip().removeprefix("##").encode() for piece in pieces], dtype=f"S{SPELLING_BYTES}")
        tagger.head.spellings.copy_(torch.from_numpy(spelt.view(np.uint8).reshape(-1, SPELLING_BYTES)))
    return tagger


def _add_word_shapes(encoder: Any) -> bool:
    """NER has no use for token types, so they carry case and spacing. All start as the pre-trained type 0."""
    embeddings = getattr(encoder, "embeddings", None)
    types = getattr(embeddings, "token_type_embeddings", None)
    if embeddings is None or types is None:
        return False
    if types.num_embeddings != SHAPE_COUNT:
        rows = types.weight[:1].detach().repeat(SHAPE_COUNT, 1)
        embeddings.token_type_embeddings = torch.nn.Embedding(SHAPE_COUNT, rows.shape[1], _weight=rows)
        encoder.config.type_vocab_size = SHAPE_COUNT
    return True
