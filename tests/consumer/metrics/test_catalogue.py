import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from prometheus_client import generate_latest

from notesieve.consumer.metrics import Metrics
from notesieve.consumer.metrics.feeds import feed_of
from notesieve.consumer.metrics.tally import Tally
from notesieve.shared.events import Note


def samples(metrics):
    return {(s.name, tuple(s.labels.items())): s.value for family in metrics.registry.collect() for s in family.samples}


@pytest.mark.parametrize(
    ("source", "feed"),
    [("lab-a", "lab-a"), ("EPIC|north", "epic"), ("lab-a2", "other"), ("MRN-1", "other"), (None, "other")],
)
def test_a_feed_label_is_only_ever_a_name_from_the_settings(source, feed):
    assert feed_of(source, ("lab-a", "epic=EPIC|*")) == feed


def test_every_series_that_a_note_can_add_to_exists_at_zero_beforehand(pipeline):
    metrics = Metrics(("lab-a",))
    metrics.serve(pipeline)
    before = samples(metrics)
    notes = [Note(note_id="n", text="Tamoxifen for pneumonia.", source=source) for source in ("lab-a", "unknown")]
    tally = Tally()
    for result in pipeline.process(notes).results:
        tally.count(result, ("lab-a",))
    metrics.count_results(tally)
    metrics.count_dead_letter("crashed", "unknown")
    metrics.count_skipped(1)
    after = samples(metrics)
    assert after.keys() == before.keys()
    assert all(before[key] == 0 for key in before if key[0].startswith("notesieve") and after[key] != before[key])
    assert sum(value for (name, _), value in after.items() if name == "notesieve_entities_total") > 0


def test_the_reference_distribution_is_cumulative_over_the_histograms_own_buckets(pipeline):
    metrics = Metrics()
    metrics.serve(pipeline)
    for label in pipeline.bundle.manifest.reference:
        own = [
            (name, dict(labels), value)
            for (name, labels), value in samples(metrics).items()
            if ("label", label) in labels
        ]
        reference = {
            labels["le"]: value for name, labels, value in own if name == "notesieve_reference_probability_share"
        }
        buckets = [labels["le"] for name, labels, _ in own if name == "notesieve_entity_probability_bucket"]
        assert [*reference, "+Inf"] == buckets
        assert reference["1.0"] == pytest.approx(1, abs=0.01)


def test_only_the_last_three_bundles_keep_their_series(pipeline):
    metrics = Metrics()
    for name in ("b1", "b2", "b3", "b1", "b4"):
        bundle = SimpleNamespace(id=name, labels=pipeline.bundle.labels, manifest=pipeline.bundle.manifest)
        metrics.serve(SimpleNamespace(bundle=bundle, backend="onnx"))
    assert set(re.findall(r'bundle="(\w+)"', generate_latest(metrics.registry).decode())) == {"b1", "b3", "b4"}


def test_the_manual_lists_every_metric():
    manual = (Path(__file__).parents[3] / "docs" / "metrics.md").read_text()
    exposed = re.findall(r"^# TYPE (notesieve_\w+)", generate_latest(Metrics().registry).decode(), re.MULTILINE)
    assert set(exposed) == set(re.findall(r"^\| `(notesieve_\w+)` \|", manual, re.MULTILINE))
