"""Trials whose every prediction is chosen by the test, so that each figure has a known right answer."""

from types import SimpleNamespace

import numpy as np

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.noise.tree import Leaf, Split, Tree
from notesieve.consumer.results import Entity, Step
from notesieve.corpora import AnnotatedNote, Mention
from notesieve.evaluation.trial import FilterRun, Trial

BUDGET = 0.05
CUT = 0.5
FEATURES = ("Span_joint_prob", "PDM_I-tag_WProb_bkt_0.0-0.5", "PDM_I-tag_WProb_bkt_0.5-1.0")


def note(*mentions, lookalikes=(), source="lab", text="word " * 40):
    return AnnotatedNote(
        "private-id",
        source,
        text,
        tuple(Mention(*each) for each in mentions),
        tuple(Mention(*each) for each in lookalikes),
    )


def entity(start, end, label, probability=0.9, ner_score=0.9, assertion="present"):
    """notesieve's filter goes by `probability`, and the threshold by `ner_score`."""
    verdict, op = ("weak", "<=") if probability < CUT else ("strong", ">")
    path = (Step(FEATURES[0], op, CUT, probability),)
    features = np.array([probability, 0.0037, 0])
    return Entity(label, "word", start, end, verdict, probability, ner_score, assertion, None, path, features)


def trial(notes, predictions, labels=("a", "b")):
    leaves = (Leaf(probability=0.1, samples=9), Leaf(probability=0.9, samples=9))
    root = Split(feature=FEATURES[0], threshold=CUT, left=1, right=2)
    bundle = SimpleNamespace(
        id="bundle",
        labels=labels,
        feature_names=FEATURES,
        tree=Tree(nodes=(root, *leaves), cuts=dict.fromkeys(labels, CUT)),
        manifest=SimpleNamespace(budget=BUDGET),
    )
    filters = []
    for name, field in (("threshold", "ner_score"), ("notesieve", "probability")):
        probability = np.array([getattr(each, field) for entities in predictions for each in entities])
        filters.append(FilterRun(name, probability, {BUDGET: probability < CUT}))
    return Trial(bundle, "onnx", Annotators.load(), notes, predictions, filters)


def random_trial(notes, labels, seed=0):
    """Each note has ten slots. In each, a mention and a prediction may match, overlap, or be missing."""
    random = np.random.default_rng(seed)
    annotated, predictions = [], []
    for _ in range(notes):
        mentions, entities = [], []
        for start in range(0, 200, 20):
            label = str(random.choice(labels))
            if random.random() < 0.8:
                mentions.append((start, start + 9, label))
            if random.random() < 0.8:
                end = start + (9 if random.random() < 0.8 else 14)
                guess = label if random.random() < 0.8 else str(random.choice(labels))
                entities.append(entity(start, end, guess, random.random() ** 0.3, random.random() ** 0.3))
        annotated.append(note(*mentions))
        predictions.append(entities)
    return trial(annotated, predictions, labels)
