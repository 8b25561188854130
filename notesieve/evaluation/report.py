"""Every figure of an evaluation, as plain data. The JSON output is this, field for field.

A stage is the NER alone (`ner`), or the NER and then one filter at the bundle's budget.
"""

import json
from dataclasses import asdict, dataclass

import numpy as np

from notesieve.assertions.score import AssertionScores, score_entities, score_on_gold_spans
from notesieve.attributes.score import AttributeScores
from notesieve.attributes.score import score_entities as score_attributes
from notesieve.consumer.arrays import Bools
from notesieve.evaluation.calibration import Calibration, calibration
from notesieve.evaluation.entity_types import type_warnings
from notesieve.evaluation.scores import (
    CurvePoint,
    Errors,
    Lead,
    Outcome,
    Scorer,
    errors,
    lookalikes_passed,
    read_curve,
    wholly_wrong,
)
from notesieve.evaluation.trial import Trial
from notesieve.measures.bootstrap import DRAWS, Bootstrap, Share
from notesieve.measures.matching import Fit, Matching
from notesieve.vocabulary.score import ConceptScore, score_concepts

SCHEMA_VERSION = 1
NER = "ner"
SERVED = "notesieve"
EXACT_LOSSES = (0.01, 0.03, 0.05)
_CURVE_LOSSES = tuple(step / 400 for step in range(61))  # to 15%, past any budget that a site would choose
_FEWEST_NOTES = 20
_TOO_FEW = f"The corpus has fewer than {_FEWEST_NOTES} notes, so the intervals are likely to be too narrow."


@dataclass(frozen=True)
class AtBudget:
    """Each filter at the cut that was fixed beforehand for this budget."""

    budget: float
    filters: dict[str, Outcome]
    lead: Lead | None  # of the served filter; None where the bundle has no baselines


@dataclass(frozen=True)
class AssertionReport:
    on_found_entities: AssertionScores  # as served, on the predictions that are right
    on_gold_spans: AssertionScores  # the annotators alone, given every mention


@dataclass(frozen=True)
class Report:
    schema_version: int
    bundle: str
    backend: str
    budget: float
    notes: int
    mentions: int
    predictions: int
    bootstrap_draws: int
    warnings: list[str]
    overall: dict[str, Outcome]  # by stage
    budgets: list[AtBudget]
    at_exact_loss: dict[str, list[CurvePoint]]  # by filter, with cuts placed on these very notes
    by_type: dict[str, dict[str, Outcome]]  # then by stage
    by_source: dict[str, dict[str, Outcome]]  # then by stage
    errors: dict[str, Errors]  # by stage
    wholly_wrong: dict[str, Share]  # by stage
    lookalikes: dict[str, Share] | None  # by stage
    calibration: dict[str, Calibration]  # by filter
    assertions: AssertionReport | None
    attributes: AttributeScores | None  # as served, on the predictions that are right
    concepts: dict[str, dict[str, ConceptScore]]  # likewise; by type, then by system
    curves: dict[str, list[CurvePoint]]  # by filter

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, allow_nan=False)


def build_report(trial: Trial) -> Report:
    matching = Matching.of(trial.notes, trial.predictions)
    predicted, gold, right = matching.predictions, matching.gold.targets, matching.right
    bootstrap = Bootstrap(len(trial.notes))
    budget = trial.bundle.manifest.budget
    stages = {NER: np.zeros(len(predicted), dtype=np.bool_)} | {run.name: run.weak[budget] for run in trial.filters}
    sources = np.array([note.source for note in trial.notes], dtype=np.str_)
    whole = Scorer(matching, bootstrap, np.ones(len(predicted), dtype=np.bool_), np.ones(len(gold), dtype=np.bool_))

    def part(predictions: Bools, mentions: Bools) -> dict[str, Outcome]:
        return _outcomes(Scorer(matching, bootstrap, predictions, mentions), stages)

    return Report(
        schema_version=SCHEMA_VERSION,
        bundle=trial.bundle.id,
        backend=trial.backend,
        budget=budget,
        notes=len(trial.notes),
        mentions=len(gold),
        predictions=len(predicted),
        bootstrap_draws=DRAWS,
        warnings=[*trial.warnings, *type_warnings(trial), *([_TOO_FEW] if len(trial.notes) < _FEWEST_NOTES else [])],
        overall=_outcomes(whole, stages),
        budgets=[_at_budget(trial, whole, each) for each in sorted(trial.filters[-1].weak)],
        at_exact_loss={run.name: read_curve(run.probability, right, EXACT_LOSSES) for run in trial.filters},
        by_type={
            label: part(predicted.label == label, gold.label == label)
            for label in np.union1d(predicted.label, gold.label).tolist()
        },
        by_source={
            source: part((sources == source)[predicted.note], (sources == source)[gold.note])
            for source in np.unique(sources).tolist()
        },
        errors={name: errors(matching, weak) for name, weak in stages.items()},
        wholly_wrong={name: wholly_wrong(matching, bootstrap, weak) for name, weak in stages.items()},
        lookalikes={name: lookalikes_passed(matching, bootstrap, weak) for name, weak in stages.items()}
        if len(matching.lookalikes.targets)
        else None,
        calibration={
            run.name: calibration(run.probability, right, stages[run.name], predicted.note, bootstrap)
            for run in trial.filters
        },
        assertions=_assertions(trial),
        attributes=_attributes(trial),
        concepts=_concepts(matching),
        curves={run.name: read_curve(run.probability, right, _CURVE_LOSSES) for run in trial.filters},
    )


def _outcomes(scorer: Scorer, weak_by_name: dict[str, Bools]) -> dict[str, Outcome]:
    return {name: scorer.outcome(weak) for name, weak in weak_by_name.items()}


def _at_budget(trial: Trial, scorer: Scorer, budget: float) -> AtBudget:
    weak = {run.name: run.weak[budget] for run in trial.filters}
    baselines = {name: flags for name, flags in weak.items() if name != SERVED}
    return AtBudget(budget, _outcomes(scorer, weak), scorer.lead(weak[SERVED], baselines))


def _assertions(trial: Trial) -> AssertionReport | None:
    notes = trial.notes
    if not any(mention.assertion for note in notes for mention in note.mentions):
        return None
    return AssertionReport(score_entities(notes, trial.predictions), score_on_gold_spans(trial.annotators, notes))


def _attributes(trial: Trial) -> AttributeScores | None:
    if not any(mention.attributes for note in trial.notes for mention in note.mentions):
        return None
    return score_attributes(trial.notes, trial.predictions)


def _concepts(matching: Matching) -> dict[str, dict[str, ConceptScore]]:
    if not any(mention.means or mention.codes for mention in matching.mentions):
        return {}
    pairs = ((pair.mention, pair.entity) for pair in matching.pairs(Fit.RIGHT))
    by_type: dict[str, dict[str, ConceptScore]] = {}
    for (label, system), score in score_concepts(pairs).items():
        by_type.setdefault(label, {})[system] = score
    return by_type
