"""Checks a corpus's entity types against a bundle's."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from notesieve.corpora.notes import AnnotatedNote
from notesieve.evaluation.trial import FilterRun, Trial
from notesieve.shared.errors import CorpusError

_NAMES_SHOWN = 12


def check_types(notes: Sequence[AnnotatedNote], labels: Collection[str]) -> None:
    """Refuses a corpus on which every score would be zero."""
    annotated = _annotated(notes)
    if not annotated:
        raise CorpusError("the corpus has no mentions to score against")
    if annotated.isdisjoint(labels):
        raise CorpusError(
            f"the corpus and the bundle share no entity type. The corpus has {_listed(annotated)}; "
            f"the bundle has {_listed(labels)}. Rename the corpus's with --types OLD=NEW"
        )


def type_warnings(trial: Trial) -> list[str]:
    annotated = _annotated(trial.notes)
    warnings = []
    if unknown := annotated.difference(trial.bundle.labels):
        count = sum(mention.label in unknown for note in trial.notes for mention in note.mentions)
        warnings.append(
            f"The bundle can't find {_listed(unknown)}, so those mentions ({count:,}) lower recall. "
            "Rename them or leave them out with --types."
        )
    stray = [entity.label for entities in trial.predictions for entity in entities if entity.label not in annotated]
    if stray:
        warnings.append(
            f"The corpus has no mention of {_listed(set(stray))}, so those predictions ({len(stray):,}) count as "
            "false positives. If it wasn't annotated for them, name the types that it was annotated for with --types."
        )
    return warnings


def only_types(trial: Trial, labels: Collection[str]) -> Trial:
    """Drops the predictions of other types, which a corpus that wasn't annotated for them can't judge."""
    kept = np.array([entity.label in labels for entities in trial.predictions for entity in entities], dtype=np.bool_)
    return replace(
        trial,
        predictions=[[entity for entity in entities if entity.label in labels] for entities in trial.predictions],
        filters=[
            FilterRun(run.name, run.probability[kept], {budget: weak[kept] for budget, weak in run.weak.items()})
            for run in trial.filters
        ],
    )


def _annotated(notes: Sequence[AnnotatedNote]) -> set[str]:
    return {mention.label for note in notes for mention in note.mentions}


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(repr, sorted(names)[:_NAMES_SHOWN])) + more
