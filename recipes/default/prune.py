"""Makes the default model: a tagger with less of everything, which learns to answer as the whole one does.

Usage: python -m recipes.default.prune --help. The whole model reads every batch beside the pruned one, so both meet
new names and new damage in each epoch.
"""

import argparse
import math
import random
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from notesieve.cli.training_options import watching
from notesieve.consumer.ner.backends.torch_padded import padded_inputs
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.networks.heads import NO_LOSS, summed_cross_entropy
from notesieve.consumer.ner.networks.loading import load_network
from notesieve.corpora import read_corpus
from notesieve.corpora.notes import AnnotatedNote
from notesieve.training.augment import Names, read_names, roughen, swap_names
from notesieve.training.checkpoint import Checkpoint
from notesieve.training.examples import TrainingBatch, tagged_batches, training_inputs
from notesieve.training.loop import new_optimizer, optimise
from notesieve.training.network import Untrained
from notesieve.training.recipe import Schedule
from recipes.default.cut import cut

_LAYERS, _WIDTH = 4, 1024
_SCHEDULE = Schedule(epochs=7, batch_tokens=1024, warm_up=0.02)
_LEARNING_RATE = 4e-4
_UNLABELLED_SHARE = 0.22  # of those notes, in each epoch
_SWAP_SHARE, _ROUGH_SHARE = 0.35, 0.05
_TEMPERATURE, _LABELS_WEIGHT = 2, 0.5
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class _Imitation:
    whole: Any
    network: Any
    taught_by: Sequence[int]  # for each layer, the one of the whole model whose output it should give
    model: NerModel
    labelled: Sequence[AnnotatedNote]
    unlabelled: Sequence[AnnotatedNote]
    names: Names
    out: Path

    def batches(self, token_budget: int, rng: np.random.Generator) -> Sequence[TrainingBatch]:
        chance = random.Random(int(rng.integers(2**32)))

        def of(notes: Sequence[AnnotatedNote]) -> list[TrainingBatch]:
            rough = [roughen(note, _ROUGH_SHARE, chance) for note in notes]
            return tagged_batches(rough, self.model, token_budget, rng)

        labelled = of([swap_names(note, self.names, _SWAP_SHARE, chance) for note in self.labelled])
        unlabelled = of([note for note in self.unlabelled if chance.random() < _UNLABELLED_SHARE])
        batches = labelled + [TrainingBatch(each.windows, np.full_like(each.targets, NO_LOSS)) for each in unlabelled]
        chance.shuffle(batches)
        return batches

    def loss(self, batch: TrainingBatch, rng: np.random.Generator) -> torch.Tensor:
        inputs = training_inputs(batch, self.model, _CPU, rng)
        real = inputs["attention_mask"] == 1
        self.network.eval()  # the whole model's answers smooth the targets, and dropout would only blur the imitation
        with torch.no_grad():
            wanted = self.whole(**inputs, output_hidden_states=True)
        given = self.network(**inputs, output_hidden_states=True)

        states = zip(given.hidden_states[1:], (wanted.hidden_states[1 + each] for each in self.taught_by), strict=True)
        states_loss = sum((ours.float() - theirs).square().mean(-1)[real].sum() for ours, theirs in states)
        ours, theirs = ((each.logits[real].float() / _TEMPERATURE).log_softmax(-1) for each in (given, wanted))
        answers_loss = _TEMPERATURE**2 * functional.kl_div(ours, theirs, reduction="sum", log_target=True)
        labels_loss = summed_cross_entropy(given.logits, torch.from_numpy(batch.windows.padded(batch.targets, NO_LOSS)))
        return answers_loss + states_loss + _LABELS_WEIGHT * labels_loss

    def score(self) -> float:
        return math.nan

    def save(self) -> None:
        changed = ("num_hidden_layers", "intermediate_size", "hidden_act")
        config = self.model.config | {key: getattr(self.network.config, key) for key in changed}
        Untrained(self.network, config, self.model.tokenizer, tuned=[]).save(self.out)


def prune(
    folder: Path, labelled: Sequence[AnnotatedNote], unlabelled: Sequence[AnnotatedNote], names: Names, out: Path
) -> None:
    model = NerModel.open(folder)
    whole = load_network(model, torch.float32).eval()
    whole.set_attn_implementation("eager")  # on short windows in bfloat16, a CPU's fused attention is the slower
    sample = tagged_batches(labelled, model, _SCHEDULE.batch_tokens, np.random.default_rng(0))[:12]
    network, kept = cut(whole, _LAYERS, _WIDTH, [padded_inputs(each.windows, model, _CPU) for each in sample])
    network.bert.embeddings.requires_grad_(False)
    # A layer also takes on the work of those that were cut after it.
    taught_by = [following - 1 for following in [*kept[1:], whole.config.num_hidden_layers]]

    shutil.copytree(folder, out, dirs_exist_ok=True)  # the tokenizer and the lexicon stay as they are
    task = _Imitation(whole.bfloat16(), network, taught_by, model, labelled, unlabelled, names, out)
    optimizer = new_optimizer(network, lambda name: False, _LEARNING_RATE, _SCHEDULE.weight_decay)
    checkpoint = Checkpoint(out, (model.fingerprint, kept, _WIDTH, _SCHEDULE))
    with watching("") as watcher:
        optimise(task, optimizer, _SCHEDULE, checkpoint, watcher)
    checkpoint.remove()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--labelled", type=Path, nargs="+", required=True)
    parser.add_argument("--unlabelled", type=Path, nargs="+", required=True)
    parser.add_argument("--names", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    labelled, unlabelled = (
        [note for path in paths for note in read_corpus(path).notes] for paths in (given.labelled, given.unlabelled)
    )
    prune(given.model, labelled, unlabelled, read_names(given.names), given.out)


if __name__ == "__main__":
    main()
