"""Adapts an encoder to a domain, by going on with its masked-language pre-training on unlabelled notes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForMaskedLM

from notesieve.consumer.ner.model import framing_of
from notesieve.consumer.ner.networks.heads import NO_LOSS, summed_cross_entropy
from notesieve.consumer.ner.tokens import tokenize
from notesieve.folders import make_folder
from notesieve.shared.errors import ConfigError, CorpusError
from notesieve.training.checkpoint import Checkpoint
from notesieve.training.examples import TrainingBatch, shuffled_batches, shuffled_segments
from notesieve.training.loop import Watcher, new_optimizer, optimise
from notesieve.training.pretrained import Pretrained
from notesieve.training.recipe import Schedule

# As in BERT: the share of tokens to predict, and of those the shares that are masked and that are swapped.
_CHOSEN, _MASKED, _SWAPPED = 0.15, 0.8, 0.1
_HOLD_OUT_EVERY, _MOST_HELD_OUT = 50, 200  # notes


def adapt(
    texts: Sequence[str],
    encoder: str,
    out: Path,
    schedule: Schedule,
    device: str = "cpu",
    watcher: Watcher | None = None,
) -> None:
    """An epoch's score is the share of hidden tokens that it restores in a few held-out notes."""
    texts = [text for text in dict.fromkeys(texts) if text.strip()]
    if not texts:
        raise CorpusError("there are no notes to learn from")
    make_folder(out)
    torch.manual_seed(schedule.seed)
    source = Pretrained.open(encoder)
    network, fresh = source.load(AutoModelForMaskedLM)
    if (mask_id := source.transformers_tokenizer().mask_token_id) is None:
        raise ConfigError(f"{encoder} has no mask token, so it can't be adapted")
    held = dict.fromkeys(texts[_HOLD_OUT_EVERY - 1 :: _HOLD_OUT_EVERY][:_MOST_HELD_OUT])
    task = _Unmasking(network.to(device), source, mask_id, [text for text in texts if text not in held], [*held], out)
    rate = schedule.learning_rate_for(network.config.hidden_size)
    optimizer = new_optimizer(network, fresh.__contains__, rate, schedule.weight_decay)
    checkpoint = Checkpoint(out, (encoder, schedule, texts))
    optimise(task, optimizer, schedule, checkpoint, watcher or Watcher())
    checkpoint.remove()


@dataclass(frozen=True)
class _Unmasking:
    network: Any
    source: Pretrained
    mask_id: int
    texts: Sequence[str]
    held_out: Sequence[str]
    out: Path

    def batches(self, token_budget: int, rng: np.random.Generator) -> Sequence[TrainingBatch]:
        return self._corrupted(self.texts, token_budget, rng)

    def loss(self, batch: TrainingBatch, rng: np.random.Generator) -> torch.Tensor:
        return summed_cross_entropy(*self._guesses(batch))

    def score(self) -> float:
        right = asked = 0
        with torch.no_grad():
            for batch in self._corrupted(self.held_out, Schedule.batch_tokens, np.random.default_rng(0)):
                logits, targets = self._guesses(batch)
                right, asked = right + int((logits.argmax(dim=-1) == targets).sum()), asked + len(targets)
        return right / asked if asked else math.nan

    def save(self) -> None:
        self.network.save_pretrained(self.out)
        self.source.transformers_tokenizer().save_pretrained(self.out)

    def _corrupted(self, texts: Sequence[str], token_budget: int, rng: np.random.Generator) -> list[TrainingBatch]:
        tokenizer = self.source.tokenizer
        tokens = tokenize(tokenizer, [texts[index][start:end] for index, start, end in shuffled_segments(texts, rng)])
        draw = rng.random(len(tokens.ids)) / _CHOSEN
        ids = np.select(
            [draw < _MASKED, draw < _MASKED + _SWAPPED], [self.mask_id, rng.permutation(tokens.ids)], tokens.ids
        )
        targets = np.where(draw < 1, tokens.ids, NO_LOSS)
        framing = framing_of(tokenizer, self.network.config.to_dict())
        return shuffled_batches(replace(tokens, ids=ids), targets, framing, token_budget, rng)

    def _guesses(self, batch: TrainingBatch) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns logits and targets for the chosen tokens alone, as the output layer is as wide as the vocabulary."""
        windows = batch.windows
        ids, mask, targets = (
            torch.from_numpy(windows.padded(values, fill)).to(self.network.device)
            for values, fill in (
                (windows.ids, self.network.config.pad_token_id or 0),
                (np.ones_like(windows.ids), 0),
                (batch.targets, NO_LOSS),
            )
        )
        chosen = targets != NO_LOSS
        with self.network.get_output_embeddings().register_forward_pre_hook(lambda _, inputs: inputs[0][chosen]):
            return self.network(input_ids=ids, attention_mask=mask).logits, targets[chosen]
