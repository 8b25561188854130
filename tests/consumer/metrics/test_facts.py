from dataclasses import replace

from notesieve.consumer.metrics import Metrics
from notesieve.consumer.metrics.tally import Tally
from notesieve.consumer.results import Attribute, Concept, Entity, Result
from notesieve.shared.events import Note

MARKER = replace(Entity.given("HER2", 0, 4, "biomarker"), probability=0.75)


def counted(pipeline, *entities):
    metrics = Metrics()
    metrics.serve(pipeline)
    tally = Tally()
    tally.count(Result(Note(note_id="n", text="HER2"), entities, tokens=1), feeds=())
    metrics.count_results(tally)
    series = {"label": "biomarker", "bundle": pipeline.bundle.id, "feed": "other"}
    return lambda name, **labels: metrics.registry.get_sample_value(f"notesieve_{name}_total", series | labels)


def test_a_sites_terms_leave_the_estimated_precision_alone(pipeline):
    value = counted(pipeline, MARKER, replace(MARKER, origin="terms", probability=1.0))
    assert value("entities", verdict="strong") == value("term_entities", verdict="strong") == 1
    assert value("expected_false_positives", verdict="strong") == 0.25


def test_strong_entities_with_a_concept_or_a_result_are_counted(pipeline):
    coded = replace(MARKER, concepts=(Concept("HGNC", "HGNC:3430", "ERBB2"),), attributes=(Attribute("value", "3+"),))
    read = replace(coded, attributes=(Attribute("result", "positive"),))
    value = counted(pipeline, MARKER, coded, read, replace(read, verdict="weak"))
    assert (value("entities_with_fact", fact="concept"), value("entities_with_fact", fact="result")) == (2, 1)
