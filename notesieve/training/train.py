"""Trains an NER model on annotated notes."""

import copy
import math
import random
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from notesieve.consumer.bundle.manifest import DEFINITIONS_FILE, LEXICON_FILE, TRAINING_NOTES_FILE
from notesieve.consumer.bundle.provenance import serialise_notes
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.networks.heads import NO_LOSS, summed_cross_entropy
from notesieve.consumer.ner.networks.tagger import Tagger
from notesieve.consumer.noise.lexicon import Lexicon
from notesieve.corpora.notes import AnnotatedNote
from notesieve.folders import make_folder
from notesieve.shared.errors import ConfigError, CorpusError
from notesieve.training.augment import Names, roughen, swap_names
from notesieve.training.checkpoint import Checkpoint
from notesieve.training.continuing import Origin, blended, completed, continued_network
from notesieve.training.distil import Lessons, Teaching, lessons_for
from notesieve.training.examples import TrainingBatch, tagged_batches, training_inputs, types_in
from notesieve.training.lexicon import build_lexicon
from notesieve.training.loop import Watcher, new_optimizer, optimise
from notesieve.training.network import Untrained, new_network
from notesieve.training.recipe import Recipe, Schedule
from notesieve.training.validation import strict_f1


@dataclass(frozen=True)
class Material:
    """This is all that a model learns from."""

    notes: Sequence[AnnotatedNote]
    validation: Sequence[AnnotatedNote] = ()
    names: Names | None = None  # to swap in, and for the noise filter to know
    teaching: Teaching | None = None
    origin: Origin | None = None  # the model to go on from, in place of the recipe's encoders and head
    declared_types: Collection[str] = ()  # the notes label these, even those of which they hold no mention

    @property
    def labelled_types(self) -> set[str]:
        return types_in([*self.notes, *self.validation]).union(self.declared_types)

    @property
    def new_types(self) -> set[str]:
        return types_in(self.notes).difference(self.origin.model.tags.labels if self.origin else ())

    @property
    def identity(self) -> object:
        """This changes with anything in the material that changes the model."""
        notes = [[(note.text, note.mentions) for note in part] for part in (self.notes, self.validation)]
        origin = self.origin and (self.origin.model.fingerprint, sorted(self.declared_types))
        return notes, self.names, self.teaching and self.teaching.digest, origin


def train(
    material: Material,
    out: Path,
    recipe: Recipe,
    schedule: Schedule,
    device: str = "cpu",
    watcher: Watcher | None = None,
) -> None:
    """Leaves in `out` the epoch that did best on the validation notes, or the last. An interrupted run goes on."""
    _check(material, out)
    make_folder(out)
    watcher, teaching, origin = watcher or Watcher(), material.teaching, material.origin
    checkpoint = Checkpoint(out, (recipe, schedule, material.identity))
    torch.manual_seed(schedule.seed)
    labels = types_in(material.notes)
    untrained = continued_network(origin.model, labels) if origin else new_network(recipe, sorted(labels))
    if teaching and isinstance(untrained.network, Tagger):
        raise ConfigError("only one encoder with a linear head can learn from a teacher")
    untrained.network.to(device)
    model, old_network = untrained.as_model(out), None
    if origin:
        old_network = copy.deepcopy(untrained.network)
        complete = partial(completed, labelled=material.labelled_types, network=old_network, model=model)
        material = replace(material, notes=complete(material.notes), validation=complete(material.validation))
    lessons = lessons_for(model, teaching, torch.device(device), watcher.on_teacher) if teaching else None
    task = _Tagging(untrained, old_network, model, material, lessons, recipe, torch.device(device))
    optimise(task, _optimizer(untrained, schedule, knows_shapes=bool(origin)), schedule, checkpoint, watcher)
    checkpoint.remove()
    if teaching:
        teaching.file_in(out).unlink()


def _check(material: Material, out: Path) -> None:
    if not types_in(material.notes):
        raise CorpusError("the corpus has no mentions to learn from")
    if material.validation and not types_in(material.validation):
        raise CorpusError("the validation notes have no mentions to score")
    if material.origin and material.origin.lies_in(out):
        raise ConfigError("--out would overwrite what --from names: give a new folder")


@dataclass(frozen=True)
class _Tagging:
    untrained: Untrained
    old_network: torch.nn.Module | None  # the origin's, before any step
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
        inputs = training_inputs(batch, self.model, self.device, rng)
        if self.lessons and batch.taught:
            probabilities = torch.from_numpy(self.lessons.padded(batch)).to(self.device)
            return -torch.sum(probabilities * self.network(**inputs).logits.float().log_softmax(-1))
        tags = torch.from_numpy(batch.windows.padded(batch.targets, NO_LOSS)).to(self.device)
        if isinstance(self.network, Tagger):
            return self.network.loss(tags, **inputs)
        return summed_cross_entropy(self.network(**inputs).logits, tags)

    def score(self) -> float:
        notes = self.material.validation
        return strict_f1(self._outcome(), self.model, notes) if notes else math.nan

    def save(self) -> None:
        replace(self.untrained, network=self._outcome()).save(self.model.folder)
        _write_records(self.material, self.model.folder)

    def _outcome(self) -> torch.nn.Module:
        """Returns the network that would be served if training ended now."""
        if self.old_network is None:
            return self.network
        return blended(self.network, self.old_network, self.recipe.old_share_for(bool(self.material.new_types)))


def _write_records(material: Material, out: Path) -> None:
    """Writes what `fit` wants to know of a model's training, added to what the origin recorded."""

    def earlier(name: str) -> Path | None:
        return path if material.origin and (path := material.origin.records / name).is_file() else None

    texts = [note.text for note in material.notes]
    (out / TRAINING_NOTES_FILE).write_bytes(serialise_notes(texts, earlier(TRAINING_NOTES_FILE)))
    old_lexicon = Lexicon.read(path) if (path := earlier(LEXICON_FILE)) else None
    (out / LEXICON_FILE).unlink(missing_ok=True)
    if lexicon := build_lexicon(material.notes, material.names, old_lexicon):
        lexicon.write(out / LEXICON_FILE)
    if definitions := earlier(DEFINITIONS_FILE):
        shutil.copyfile(definitions, out / DEFINITIONS_FILE)


def _optimizer(untrained: Untrained, schedule: Schedule, knows_shapes: bool) -> torch.optim.Optimizer:
    # Adding a few rows to a standing gradient is far quicker than allocating one the size of the vocabulary every step.
    for encoder in untrained.tuned:
        if (vocabulary := encoder.get_input_embeddings()).weight.requires_grad:
            vocabulary.sparse = True
            vocabulary.weight.grad = torch.zeros_like(vocabulary.weight)
    inherited = {id(weight) for encoder in untrained.tuned for weight in encoder.parameters()}

    def is_new(name: str) -> bool:
        return ("token_type" in name and not knows_shapes) or id(untrained.network.get_parameter(name)) not in inherited

    width = max((encoder.config.hidden_size for encoder in untrained.tuned), default=0)
    return new_optimizer(untrained.network, is_new, schedule.learning_rate_for(width), schedule.weight_decay)
