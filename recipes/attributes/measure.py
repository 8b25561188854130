"""Prints the figures of docs/attributes.md. Usage: python -m recipes.attributes.measure CORPORA calibration|test"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from notesieve.attributes.score import score_entities
from notesieve.consumer.annotators.attributes import Attributes
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.annotators.rules import load_rules
from notesieve.consumer.results import Attribute
from notesieve.corpora import AnnotatedNote, read_corpus
from recipes.attributes.maccrobat import read_relations


def by_value(annotators: Annotators, notes: Sequence[AnnotatedNote]) -> None:
    scores = score_entities(notes, (annotators.annotate(note.as_result()).entities for note in notes))
    for name, of in scores.by_name.items():
        print(f"wards {name:10} {of.recall.total:4} {of.precision.value:.3f} {of.recall.value:.3f} {of.f1.value:.3f}")
    print(f"wards results of the opposite sign: {scores.opposite.count} of {scores.opposite.total}")


def by_overlap(annotators: Annotators, notes: Sequence[AnnotatedNote]) -> None:
    """MACCROBAT's spans take in more words than ours, so an attribute is right if it overlaps one of them."""
    pairs = [
        (mention.attributes or (), entity.attributes)
        for note in notes
        for mention, entity in zip(note.mentions, annotators.annotate(note.as_result()).entities, strict=True)
    ]
    for name in ("dose", "value"):
        named = [
            ([each for each in theirs if each.name == name], [each for each in ours if each.name == name])
            for theirs, ours in pairs
        ]
        right = [_overlaps(each, theirs) for theirs, ours in named for each in ours]
        found = [_overlaps(each, ours) for theirs, ours in named for each in theirs]
        precision, recall = sum(right) / len(right), sum(found) / len(found)
        f1 = 2 * precision * recall / (precision + recall)
        print(f"maccrobat {name:6} {len(found):4} {precision:.3f} {recall:.3f} {f1:.3f}")


def _overlaps(one: Attribute, others: Sequence[Attribute]) -> bool:
    return any((one.start or 0) < (other.end or 0) and (other.start or 0) < (one.end or 0) for other in others)


def speed(notes: Sequence[AnnotatedNote]) -> None:
    """Times one pass by a fresh annotator, whose caches have seen none of the notes."""
    rules = load_rules(None)
    results = [note.as_result() for note in notes]
    documents = [Document.of(result.note.text, result.entities, rules) for result in results]
    started = time.process_time()
    annotator = Attributes()
    loaded = time.process_time()
    for document, result in zip(documents, results, strict=True):
        annotator.annotate(document, result)
    each = (time.process_time() - loaded) / sum(len(result.entities) for result in results)
    print(f"loading takes {loaded - started:.2f} s of CPU time, and an entity {each * 1e6:.0f} µs")


if __name__ == "__main__":
    corpora, split = Path(sys.argv[1]), sys.argv[2]
    wards = read_corpus(corpora / "wards" / f"{split}.jsonl").notes
    speed(wards)
    by_value(Annotators.load(), wards)
    by_overlap(Annotators.load(), read_relations(corpora / "maccrobat" / split))
