"""From a bundle and reviews of its entities, to a repaired bundle with the same NER model."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.bundle import Bundle, Reference
from notesieve.consumer.bundle.manifest import BASELINES_FILE, LINEAGE_FILE, TREE_FILE
from notesieve.consumer.bundle.writing import write_bundle
from notesieve.consumer.noise.tree import Tree
from notesieve.fitting.baselines import COMPARED_BUDGETS, Baselines
from notesieve.fitting.budget import FEWEST_RIGHT, Budget, below_cuts, choose_cuts
from notesieve.fitting.reference import reference_statistics
from notesieve.folders import make_folder
from notesieve.measures.samples import Samples
from notesieve.repair.comparison import Appraisal, Judged, compare
from notesieve.repair.reviews import Reviews, lineage_of
from notesieve.repair.tree import probabilities, repaired_tree
from notesieve.shared.errors import ConfigError

_FOLDS = 5


def refit(current: Bundle, reviews: Reviews, budget: Budget, out: Path, seed: int = 0) -> Appraisal:
    """Each review is judged by a tree and by cuts that were fitted without its note. The bundle learns from all."""
    samples, examples, labels = reviews.samples, reviews.sampled.features, current.labels
    if unknown := budget.by_type.keys() - set(labels):
        raise ConfigError(f"--budget: {min(unknown)!r} is none of the bundle's types ({', '.join(labels)})")
    make_folder(out)
    fold = np.random.default_rng(seed).permutation(samples.note.max() + 1)[samples.note] % _FOLDS
    folds = [fold == index for index in np.unique(fold)]
    held_out = np.empty(len(samples))
    with threadpool_limits(1):
        for held in folds:
            # A tree fits the events that it was grown on better than new ones, even without their answers.
            others = ~np.isin(reviews.sampled.note, samples.note[held])
            nodes = repaired_tree(current, samples[~held], examples[others])
            held_out[held] = probabilities(nodes, current, samples.features[held])
        tree = Tree(nodes=repaired_tree(current, samples, examples), cuts=_cuts(held_out, samples, labels, budget))
    _write(out, current, tree, reviews, held_out, budget)

    def weak_at_budget(score: Floats) -> Bools:
        weak = np.empty(len(samples), dtype=bool)
        for held in folds:
            cuts = _cuts(score[~held], samples[~held], labels, budget)
            weak[held] = below_cuts(score[held], samples.label[held], labels, cuts)
        return weak

    before = probabilities(current.tree.nodes, current, samples.features)
    served = Judged(before, below_cuts(before, samples.label, labels, current.tree.cuts))
    shares = np.array([budget.by_type.get(label, budget.share) for label in labels])
    overall = float(np.average(shares[samples.label], weights=samples.weight * samples.right))
    return compare(samples, served, weak_at_budget(before), Judged(held_out, weak_at_budget(held_out)), overall)


def _cuts(score: Floats, samples: Samples, labels: Sequence[str], budget: Budget) -> dict[str, float]:
    """Reviews leave most types too thin for a cut of their own. Those share one with the commonest type."""
    right = np.bincount(samples.label[samples.right], minlength=len(labels))
    pooled = np.array([label not in budget.by_type for label in labels])
    shared_with = np.where(pooled & (right < FEWEST_RIGHT), np.argmax(np.where(pooled, right, -1)), range(len(labels)))
    cuts = choose_cuts(score, replace(samples, label=shared_with[samples.label]), labels, budget)
    return {label: cuts[labels[index]] for label, index in zip(labels, shared_with, strict=True)}


def _write(out: Path, current: Bundle, tree: Tree, reviews: Reviews, held_out: Floats, budget: Budget) -> None:
    reference = current.manifest.reference | _reference(current, tree, reviews.sampled)
    changes = {"budget": budget.share, "budgets_by_type": dict(budget.by_type), "reference": reference}
    files = {name: (current.folder / name).read_bytes() for name in current.manifest.files} | {
        TREE_FILE: tree.model_dump_json().encode(),
        BASELINES_FILE: _baselines(current, reviews.samples, held_out, budget).model_dump_json().encode(),
        LINEAGE_FILE: json.dumps(lineage_of(current)).encode(),
    }
    write_bundle(out, current.manifest.model_copy(update=changes), files)


def _reference(current: Bundle, tree: Tree, sampled: Samples) -> dict[str, Reference]:
    """From the whole audit sample, whose mean probability tells a type's precision better than its few reviews do.

    Audit events don't say how many tokens they came from, so each type keeps its density.
    """
    probability = probabilities(tree.nodes, current, sampled.features)
    weak = below_cuts(probability, sampled.label, current.labels, tree.cuts)
    references = {}
    for label, found in reference_statistics(sampled, probability, weak, 1, current.labels).items():
        mine = sampled.label == current.labels.index(label)
        if mine.sum() >= FEWEST_RIGHT and (former := current.manifest.reference.get(label)):
            precision = float(np.average(probability[mine], weights=sampled.weight[mine]))
            kept = {"precision": precision, "entities_per_1000_tokens": former.entities_per_1000_tokens}
            references[label] = found.model_copy(update=kept)
    return references


def _baselines(current: Bundle, samples: Samples, held_out: Floats, budget: Budget) -> Baselines:
    """Cut on the same reviews, to be fair. Temperature and dropout need the notes, so `evaluate` leaves them out."""
    former = Baselines.model_validate_json((current.folder / BASELINES_FILE).read_bytes())
    scores = {
        "threshold": samples.features[:, current.feature_names.index("Span_mean_prob")],
        "paper_tree": probabilities(former.paper_tree, current, samples.features),
        "notesieve": held_out,
    }
    budgets = [replace(budget, share=share) for share in sorted({*COMPARED_BUDGETS, budget.share})]
    cuts = {
        name: {each.share: _cuts(score, samples, current.labels, each) for each in budgets}
        for name, score in scores.items()
    }
    return former.model_copy(update={"cuts": cuts, "dropout": None})
