"""From annotated notes to an NER model."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from notesieve.consumer.bundle.manifest import LEXICON_FILE, TRAINING_NOTES_FILE
from notesieve.consumer.bundle.provenance import serialise_notes
from notesieve.consumer.ner.backends.torch_padded import padded_inputs
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.networks.heads import NO_LOSS, summed_cross_entropy
from notesieve.consumer.ner.networks.tagger import Tagger
from notesieve.consumer.ner.tokens import SHAPE_COUNT
from notesieve.corpora.notes import AnnotatedNote
from notesieve.folders import make_folder
from notesieve.shared.errors import ConfigError, CorpusError
from notesieve.training.augment import Names, roughen, swap_names
from notesieve.training.checkpoint import Checkpoint
from notesieve.training.distil import Lessons, Teaching, lessons_for
from notesieve.training.examples import TrainingBatch, tagged_batches
from notesieve.training.lexicon import build_lexicon
from notesieve.training.loop import Watcher, new_optimizer, optimise
from notesieve.training.network import Untrained, new_network
from notesieve.training.recipe import Head, Recipe, Schedule
from notesieve.training.validation import strict_f1

_WITHOUT_SHAPES = 0.05  # the share of windows that hide case and spacing, for notes that have lost theirs


@dataclass(frozen=True)
class Material:
    notes: Sequence[AnnotatedNote]
    validation: Sequence[AnnotatedNote] = ()
    names: Names | None = None  # to swap in, and for the noise filter to know
    teaching: Teaching | None = None


def train(
    material: Material,
    out: Path,
    recipe: Recipe,
    schedule: Schedule,
    device: str = "cpu",
    watcher: Watcher | None = None,
) -> None:
    """Leaves in `out` the epoch that did best on the validation notes, or the last. An interrupted run goes on."""
    labels = sorted({mention.label for note in material.notes for mention in note.mentions})
    if not labels:
        raise CorpusError("the corpus has no mentions to learn from")
    if material.validation and not any(note.mentions for note in material.validation):
        raise CorpusError("the validation notes have no mentions to score")
    if material.teaching and (recipe.head != Head.LINEAR or len(recipe.encoders) > 1):
        raise ConfigError("only one encoder with a linear head can learn from a teacher")
    make_folder(out)
    watcher, teaching = watcher or Watcher(), material.teaching
    torch.manual_seed(schedule.seed)
    untrained = new_network(recipe, labels)
    untrained.network.to(device)
    contents = [[(note.text, note.mentions) for note in notes] for notes in (material.notes, material.validation)]
    checkpoint = Checkpoint(out, (recipe, schedule, material.names, contents, teaching and teaching.digest))
    model = untrained.as_model(out)
    lessons = lessons_for(model, teaching, torch.device(device), watcher.on_teacher) if teaching else None
    task = _Tagging(untrained, model, material, lessons, recipe, torch.device(device))
    optimise(task, _optimizer(untrained, schedule), schedule, checkpoint, watcher)
    checkpoint.remove()
    if teaching:
        teaching.file_in(out).unlink()


@dataclass(frozen=True)
class _Tagging:
    untrained: Untrained
    model: NerModel
    material: Material
    lessons: Lessons | None
    recipe: Recipe
    device: torch.device

    @property
    def network(self) -> torch.nn.Module:
        network: torch.nn.Module = self.untrained.network
        return network

    def batches(self, token_budget: int, rng: np.random.Generator) -> Sequence[TrainingBatch]:
        notes, names, chance = self.material.notes, self.material.names, random.Random(int(rng.integers(2**32)))
        if names:
            notes = [swap_names(note, names, self.recipe.swap_share, chance) for note in notes]
        notes = [roughen(note, self.recipe.rough_share, chance) for note in notes]
        batches = tagged_batches(notes, self.model, token_budget, rng)
        if self.lessons:
            batches += self.lessons.batches(self.model, token_budget, rng)
            chance.shuffle(batches)
        return batches

    def loss(self, batch: TrainingBatch, rng: np.random.Generator) -> torch.Tensor:
        inputs = padded_inputs(batch.windows, self.model, self.device)
        if (types := inputs.get("token_type_ids")) is not None:
            hidden = torch.from_numpy(rng.random((len(types), 1)) <= _WITHOUT_SHAPES).to(self.device)
            types -= types % SHAPE_COUNT * hidden
        if self.lessons and batch.taught:
            probabilities = torch.from_numpy(self.lessons.padded(batch)).to(self.device)
            return -torch.sum(probabilities * self.network(**inputs).logits.float().log_softmax(-1))
        tags = torch.from_numpy(batch.windows.padded(batch.targets, NO_LOSS)).to(self.device)
        if isinstance(self.network, Tagger):
            return self.network.loss(tags, **inputs)
        return summed_cross_entropy(self.network(**inputs).logits, tags)

    def score(self) -> float:
        return strict_f1(self.network, self.model, self.material.validation) if self.material.validation else math.nan

    def save(self) -> None:
        """Beside the model goes what `fit` wants to know of its training notes."""
        out, notes = self.model.folder, self.material.notes
        self.untrained.save(out)
        (out / TRAINING_NOTES_FILE).write_bytes(serialise_notes([note.text for note in notes]))
        (out / LEXICON_FILE).unlink(missing_ok=True)
        if lexicon := build_lexicon(notes, self.material.names):
            lexicon.write(out / LEXICON_FILE)


def _optimizer(untrained: Untrained, schedule: Schedule) -> torch.optim.Optimizer:
    # Adding a few rows to a standing gradient is far quicker than allocating one the size of the vocabulary every step.
    for encoder in untrained.tuned:
        vocabulary = encoder.get_input_embeddings()
        vocabulary.sparse = True
        vocabulary.weight.grad = torch.zeros_like(vocabulary.weight)
    inherited = {id(weight) for encoder in untrained.tuned for weight in encoder.parameters()}

    def is_new(name: str) -> bool:
        return "token_type" in name or id(untrained.network.get_parameter(name)) not in inherited

    width = max((encoder.config.hidden_size for encoder in untrained.tuned), default=0)
    return new_optimizer(untrained.network, is_new, schedule.learning_rate_for(width), schedule.weight_decay)
