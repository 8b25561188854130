"""Gathers every figure of an evaluation as plain data. The JSON output is this, field for field.

A stage is the NER alone (`ner`), or the NER and then one filter at the bundle's budget.
"""

import json
import math
from dataclasses import asdict, dataclass

import numpy as np

from notesieve.assertions.score import AssertionScores, score_entities, score_on_gold_spans
from notesieve.attributes.score import AttributeScores
from notesieve.attributes.score import score_entities as score_attributes
from notesieve.consumer.arrays import Bools
from notesieve.evaluation.calibration import Calibration, calibration
from notesieve.evaluation.entity_types import type_warnings
from notesieve.evaluation.errors import Confusion, Errors, confusions, errors, lookalikes_passed, wholly_wrong
from notesieve.evaluation.examples import PATIENT_DATA, Example, commonest_errors
from notesieve.evaluation.scores import CurvePoint, Lead, Outcome, Scorer, read_curve
from notesieve.evaluation.trial import SERVED, Trial
from notesieve.measures.bootstrap import DRAWS, Bootstrap, Share
from notesieve.measures.matching import Fit, Matching, Names
from notesieve.vocabulary.score import ConceptScore, score_concepts

SCHEMA_VERSION = 1
NER = "ner"
EXACT_LOSSES = (0.01, 0.03, 0.05)
_CURVE_LOSSES = tuple(step / 400 for step in range(61))  # to 15%, past any budget that a site would choose
_FEWEST_NOTES = 20
_TOO_FEW = f"The corpus has fewer than {_FEWEST_NOTES} notes, so the intervals are likely to be too narrow."


@dataclass(frozen=True)
class AtBudget:
    """Each filter is at the cut that was fixed beforehand for this budget."""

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
    by_type: dict[str, dict[str, Outcome]]  # the worst first, then by stage
    by_source: dict[str, dict[str, Outcome]]  # likewise
    errors: dict[str, Errors]  # by stage
    errors_by_type: dict[str, dict[str, Errors]]  # the worst first, then by stage
    confusions: list[Confusion]
    wholly_wrong: dict[str, Share]  # by stage
    lookalikes: dict[str, Share] | None  # by stage
    calibration: dict[str, Calibration]  # by filter
    assertions: AssertionReport | None
    attributes: AttributeScores | None  # as served, on the predictions that are right
    concepts: dict[str, dict[str, ConceptScore]]  # likewise; by type, then by system
    curves: dict[str, list[CurvePoint]]  # by filter
    examples: dict[str, list[Example]] | None  # by type, the worst first; None unless they were asked for

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, allow_nan=False)


def build_report(trial: Trial, *, examples: bool = False) -> Report:
    """Only with `examples` does the report hold patient data."""
    matching = Matching.of(trial.notes, trial.predictions)
    predicted, gold, right = matching.predictions, matching.gold.targets, matching.right
    bootstrap = Bootstrap(len(trial.notes))
    budget = trial.bundle.manifest.budget
    stages = {NER: np.zeros(len(predicted), dtype=np.bool_)} | {run.name: run.weak[budget] for run in trial.filters}
    sources = np.array([note.source for note in trial.notes], dtype=np.str_)
    whole = Scorer(matching, bootstrap, np.ones(len(predicted), dtype=np.bool_), np.ones(len(gold), dtype=np.bool_))

    def parts(names: Names, of_prediction: Names, of_mention: Names) -> dict[str, dict[str, Outcome]]:
        outcomes = {
            name: _outcomes(Scorer(matching, bootstrap, of_prediction == name, of_mention == name), stages)
            for name in np.unique(names).tolist()
        }
        return dict(sorted(outcomes.items(), key=lambda part: _worst_first(part[1][SERVED])))

    by_type = parts(np.append(predicted.label, gold.label), predicted.label, gold.label)
    return Report(
        schema_version=SCHEMA_VERSION,
        bundle=trial.bundle.id,
        backend=trial.backend,
        budget=budget,
        notes=len(trial.notes),
        mentions=len(gold),
        predictions=len(predicted),
        bootstrap_draws=DRAWS,
        warnings=_warnings(trial, examples),
        overall=_outcomes(whole, stages),
        budgets=[_at_budget(trial, whole, each) for each in sorted(trial.filters[-1].weak)],
        at_exact_loss={run.name: read_curve(run.probability, right, EXACT_LOSSES) for run in trial.filters},
        by_type=by_type,
        by_source=parts(sources, sources[predicted.note], sources[gold.note]),
        errors={name: errors(matching, weak) for name, weak in stages.items()},
        errors_by_type={
            label: {name: errors(matching, weak, label) for name, weak in stages.items()} for label in by_type
        },
        confusions=confusions(matching),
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
        examples=commonest_errors(trial.notes, matching, by_type) if examples else None,
    )


def _warnings(trial: Trial, examples: bool) -> list[str]:
    warnings = [*trial.warnings, *type_warnings(trial)]
    if len(trial.notes) < _FEWEST_NOTES:
        warnings.append(_TOO_FEW)
    return [PATIENT_DATA, *warnings] if examples else warnings


def _worst_first(outcome: Outcome) -> tuple[float, int]:
    """The lowest F1 sorts first, and then the most mentions. A part with no F1 has no error to show."""
    return math.inf if outcome.f1.value is None else outcome.f1.value, -outcome.recall.total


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
