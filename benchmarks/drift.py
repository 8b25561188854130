"""Drift, seen and repaired, on real Kafka and Prometheus: `python -m benchmarks.drift CORPUS --plot FILE.svg`.

One feed sends held-out notes, then the same kind with OCR errors. Reviews are taken from the labels, `fit --feedback`
repairs the bundle, and the worker takes it up among notes that no review has touched. Prints JSON.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.drift_feed import MISREAD_SHARE, excerpts, garbled
from benchmarks.drift_plot import plot, true_figures
from benchmarks.drift_stage import Published, Stage, open_stage
from deploy.kafka.cluster import Cluster
from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.bundle import DEFAULT_BUNDLE, Bundle
from notesieve.consumer.pipeline import Pipeline
from notesieve.corpora import AnnotatedNote, read_corpus
from notesieve.measures.samples import Samples
from notesieve.repair.comparison import Judged, compare
from notesieve.shared.events import Note

SHIFTED_NOTES = 500
_DRIFT_ALERT = "NotesievePrecisionDrift"
_AUDIT_ALERT_SECONDS = 11 * 60  # a little over their `for`
_COUNTED = ("entities", "expected_false_positives")


def tell_the_story(stage: Stage, notes: Sequence[AnnotatedNote], options: argparse.Namespace) -> dict[str, Any]:
    steady = excerpts(notes, seed=0)
    shifted = [garbled(each, options.misread) for each in excerpts([*notes[1::3], *notes[2::3]], 1)[:SHIFTED_NOTES]]
    unseen = [garbled(each, options.misread) for each in excerpts(notes[::3], seed=2)]
    report: dict[str, Any] = {"bundle": Bundle.open(options.bundle).id, "steady": _phase(stage, steady)}
    since = datetime.now(UTC)
    report["shifted"] = _phase(stage, shifted)
    alerted = next((each.sent for each in stage.readings if _DRIFT_ALERT in each.alerts), None)
    report["notes_until_drift_alert"] = alerted and alerted - len(steady)

    repaired = stage.folder / "repaired"
    with stage.reviewed(since, options.reviews):
        alerts_due = time.monotonic() + _AUDIT_ALERT_SECONDS / stage.speed
        report["fit_said"] = stage.refit(since, repaired).splitlines()
        time.sleep(max(alerts_due - time.monotonic(), 0))
        report["audit"] = _audit(stage)
    stage.promote(repaired)  # the worker loads it while the next notes arrive
    report["repaired"] = _phase(stage, unseen)
    report["repaired"]["notes_by_bundle"] = Counter(
        event.bundle
        for event in stage.results()
        if event.verdict == "strong" and int(event.note_id) >= len(steady + shifted)
    )
    report["gain"] = _gain(unseen, options.bundle, repaired)
    results = Counter(event.note_id for event in stage.results())
    report["checks"] = {
        "estimate_within_0.02": all(
            abs(figures["estimated"] - figures["true"]) <= 0.02
            for name, figures in report["steady"]["figures"].items()
            if "precision" in name
        ),
        "quiet_while_steady": not report["steady"]["alerts"],
        "alert_within_500_notes": 0 < (report["notes_until_drift_alert"] or 0) <= SHIFTED_NOTES,
        "swapped_live": bool(stage.worker.metric("notesieve_bundle_info", bundle=Bundle.open(repaired).id)),
        "one_result_for_each_note": len(results) == len(stage.sent) and set(results.values()) == {2},
    }
    if options.plot:
        marks = {"OCR errors begin": len(steady), "drift alert": alerted, "reviews, refit": len(steady + shifted)}
        options.plot.write_text(plot(stage.readings, stage.published(), marks, report["audit"]), encoding="utf-8")
    return report


def _phase(stage: Stage, notes: Sequence[AnnotatedNote]) -> dict[str, Any]:
    """Estimates are from Prometheus's counters, and the truth from the topics and the labels."""

    def counts() -> Floats:
        queries = (
            f'sum(notesieve_{name}_total{{verdict="{side}"}})' for name in _COUNTED for side in ("strong", "weak")
        )
        return np.array([stage.value(query) for query in queries]).reshape(2, 2)

    first, before = len(stage.sent), counts()
    stage.send(notes)
    stage.settle()
    entities, false = counts() - before
    right = entities - false
    estimates = (right.sum() / entities.sum(), right[0] / entities[0], right[1] / right.sum())
    published: list[Published] = [each for each in stage.published() if each.note >= first]
    names = ("precision_before_filter", "precision_after_filter", "true_positives_lost")
    readings = [each for each in stage.readings if each.sent > first]
    return {
        "notes": len(notes),
        "entities": len(published),
        "figures": {
            name: {"estimated": estimate, "true": truth}
            for name, estimate, truth in zip(names, estimates, true_figures(published), strict=True)
        },
        "alerts": sorted({alert for reading in readings for alert in reading.alerts}),
        "alerts_at_the_end": readings[-1].alerts,
    }


def _audit(stage: Stage) -> dict[str, Any]:
    def interval(figure: str, selector: str = "") -> list[float | None]:
        return [stage.value(f"notesieve_audited_overall_{figure}{end}{selector}") for end in ("", "_low", "_high")]

    return {
        "reviews": stage.value("sum(notesieve_audited_overall_reviews)"),
        "precision_after_filter": interval("precision", '{verdict="strong"}'),
        "true_positives_lost": interval("true_positives_lost"),
        "alerts": stage.alerts(),
    }


def _gain(notes: Sequence[AnnotatedNote], current: Path, repaired: Path) -> dict[str, Any]:
    """Both bundles on the same unreviewed notes: at their own cuts, and with each cut to lose just the budget."""
    judged, batch = [], [Note(note_id=note.note_id, text=note.text) for note in notes]
    for folder in (current, repaired):
        pipeline = Pipeline.load(folder, threads=1)
        results = pipeline.process(batch).results
        found = [(note, entity) for note, result in zip(notes, results, strict=True) for entity in result.entities]
        judged.append(
            Judged(*map(np.array, zip(*((e.probability, e.verdict == "weak") for _, e in found), strict=True)))
        )
    right = np.array(
        [any((m.start, m.end, m.label) == (e.start, e.end, e.label) for m in n.mentions) for n, e in found]
    )
    whole_note = np.unique([note.note_id.rsplit("/", 2)[0] for note, _ in found], return_inverse=True)[1]
    samples = Samples(np.empty((len(right), 0)), np.zeros_like(whole_note), whole_note, right, np.ones(len(right)))
    budget, (was, now) = pipeline.bundle.manifest.budget, judged

    def at_budget(probability: Floats) -> Bools:
        order = np.lexsort((np.random.default_rng(0).random(len(right)), probability))  # a leaf's entities tie
        weak: Bools = (np.cumsum(right[order]) <= budget * right.sum())[np.argsort(order)]
        return weak

    served = compare(samples, was, was.weak, now, budget)
    equal = compare(
        samples, was, at_budget(was.probability), Judged(now.probability, at_budget(now.probability)), budget
    )
    return asdict(served) | {"removed_at_budget": asdict(equal.removed_at_budget)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="labelled notes that the bundle has not seen")
    parser.add_argument("--bundle", type=Path, default=DEFAULT_BUNDLE)
    parser.add_argument("--bootstrap-servers", help="default: a broker of its own")
    parser.add_argument("--speed", type=float, default=10, help="how much faster than real time the rules' clock runs")
    parser.add_argument("--misread", type=float, default=MISREAD_SHARE, help="share of look-alike letters misread")
    parser.add_argument("--reviews", type=int, default=600)
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    options = parser.parse_args()
    notes = read_corpus(options.corpus, None).notes
    with ExitStack() as stack:
        address = options.bootstrap_servers
        if not address:
            address = stack.enter_context(Cluster(Path(stack.enter_context(tempfile.TemporaryDirectory())))).address()
        report = tell_the_story(stack.enter_context(open_stage(address, options.bundle, options.speed)), notes, options)
    print(json.dumps(report, indent=1))
    raise SystemExit(not all(report["checks"].values()))


if __name__ == "__main__":
    main()
