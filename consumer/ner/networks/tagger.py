"""Encoders, or a table of word vectors, under a head. All of it is built from config.json, so nothing is pickled."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel
from transformers.modeling_outputs import TokenClassifierOutput

from notesieve.consumer.ner.networks.heads import CrfHead, PaddedPieces, PieceHead
from notesieve.consumer.ner.tokens import SHAPE_COUNT

MODEL_TYPE = "notesieve-tagger"

_LAST_LAYERS = 4  # that a bi-LSTM reads, counting the embeddings where an encoder is shallow


class Tagger(nn.Module):
    """Is called as a transformers token classifier is. `encoders` stand in for fresh ones."""

    def __init__(self, config: dict[str, Any], encoders: Sequence[nn.Module] = ()) -> None:
        super().__init__()
        head, tags, vocabulary = config["head"], len(config["id2label"]), config["vocab_size"]
        self._frozen = head == "bilstm-crf"
        self._layers = 1 if head == "linear" else _LAST_LAYERS
        settings = [AutoConfig.for_model(**encoder) for encoder in config["encoders"]]
        encoders = encoders or [AutoModel.from_config(each, trust_remote_code=False) for each in settings]
        self.encoders = nn.ModuleList(encoders)
        self._reads_shapes = [getattr(each, "type_vocab_size", 0) == SHAPE_COUNT for each in settings]
        width = sum(each.hidden_size * min(self._layers, each.num_hidden_layers + 1) for each in settings)
        self.vectors = None if settings else nn.Embedding(vocabulary, width := config["vector_size"])
        self.requires_grad_(not self._frozen)
        self.head = CrfHead(width, tags, vocabulary) if self._frozen else PieceHead(width, tags, head == "bilstm")

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoders.train(mode and not self._frozen)
        return self

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> TokenClassifierOutput:
        pieces = PaddedPieces(input_ids, token_type_ids, attention_mask > 0)
        return TokenClassifierOutput(logits=self.head(self._embed(pieces), pieces))

    def loss(self, tags: Tensor, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Tensor:
        pieces = PaddedPieces(input_ids, token_type_ids, attention_mask > 0)
        return self.head.loss(self._embed(pieces), pieces, tags)

    def _embed(self, pieces: PaddedPieces) -> Tensor:
        layers = [self.vectors(pieces.ids)] if self.vectors else []
        for encoder, reads_shapes in zip(self.encoders, self._reads_shapes, strict=True):
            shapes = {"token_type_ids": pieces.types % SHAPE_COUNT} if reads_shapes else {}
            output = encoder(pieces.ids, attention_mask=pieces.mask.long(), output_hidden_states=True, **shapes)
            layers += output.hidden_states[-self._layers :]
        return torch.cat(layers, dim=-1)
