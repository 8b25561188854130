"""Refuses notes from which no trustworthy filter can come."""

import logging
from collections.abc import Sequence

import numpy as np

from notesieve.consumer.bundle.manifest import TRAINING_NOTES_FILE
from notesieve.consumer.bundle.provenance import recorded_in
from notesieve.consumer.ner.model import NerModel
from notesieve.corpora.notes import AnnotatedNote
from notesieve.fitting.budget import Budget
from notesieve.measures.samples import Samples
from notesieve.shared.errors import ConfigError, CorpusError

logger = logging.getLogger(__name__)


def check_notes(notes: Sequence[AnnotatedNote], model: NerModel, budget: Budget) -> list[AnnotatedNote]:
    """Returns the notes to fit on, which are those that the model didn't train on."""
    labels = model.tags.labels
    if unknown := budget.by_type.keys() - set(labels):
        raise ConfigError(f"there is a budget for {min(unknown)!r}, but the model's types are {', '.join(labels)}")
    annotated = {mention.label for note in notes for mention in note.mentions}
    if annotated.isdisjoint(labels):
        raise CorpusError(
            f"the corpus has none of the model's types ({', '.join(labels[:20])}); rename its own with --types"
        )
    if missing := sorted(set(labels) - annotated):
        logger.warning("the corpus has no mention of %s, so all such predictions count as wrong", ", ".join(missing))

    seen = recorded_in(model.folder / TRAINING_NOTES_FILE, [note.text for note in notes])
    if 2 * seen.sum() >= len(notes):
        raise CorpusError(
            f"the NER model trained on {seen.sum()} of these {len(notes)} notes. It makes too few mistakes on them "
            "for the budget to hold on new ones: fit on notes that were kept out of training"
        )
    if seen.any():
        logger.warning("leaving out %d notes that the NER model trained on", seen.sum())
    return [note for note, was_seen in zip(notes, seen, strict=True) if not was_seen]


def check_samples(samples: Samples) -> None:
    right, notes = int(samples.right.sum()), len(np.unique(samples.note))
    if notes < 2 or right in (0, len(samples)):
        raise CorpusError(
            f"the model made {right} right and {len(samples) - right} wrong predictions in {notes} notes. "
            "A filter needs some of each, in at least two notes, and a good one needs hundreds"
        )
