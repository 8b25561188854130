"""Scores concepts on a corpus's own spans: `python -m recipes.concepts.score VOCABULARIES CORPUS...`."""

import sys
import time
from pathlib import Path

from notesieve.consumer.annotators.concepts import Concepts
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.rules import load_rules
from notesieve.consumer.results import Entity
from notesieve.corpora import Mention, read_corpus
from notesieve.vocabulary.score import score_concepts
from recipes.concepts.sources import read


def score(vocabularies: Path, *corpora: Path) -> None:
    current = {row.concept.code for name in ("mesh", "mesh_supplementary") for row in read(vocabularies, name)}
    rules = load_rules(None)
    for corpus in corpora:
        concepts, seconds = Concepts(), 0.0
        pairs: list[tuple[Mention, Entity]] = []
        for note in read_corpus(corpus).notes:
            result = note.as_result()
            document = Document.of(note.text, result.entities, rules)
            started = time.process_time()
            pairs += zip(note.mentions, concepts.annotate(document, result).entities, strict=True)
            seconds += time.process_time() - started
        print(f"{corpus}: {seconds / len(pairs) * 1e6:.0f} µs of CPU an entity")
        _print(pairs)
        # MeSH has since given many drugs a heading of their own, and retired the code that the corpus has.
        if len(kept := [pair for pair in pairs if current.issuperset(pair[0].codes)]) < len(pairs):
            print("Less the mentions whose code is retired:")
            _print(kept)


def _print(pairs: list[tuple[Mention, Entity]]) -> None:
    for (label, system), of in score_concepts(pairs).items():
        precision = "none" if of.precision is None else f"{of.precision:.3f}"
        print(f"  {label:12}{system:8}{of.labelled:6} mentions  precision {precision}  recall {of.recall:.3f}")
    for label in sorted({mention.label for mention, _ in pairs}):
        linked = [bool(entity.concepts) for mention, entity in pairs if mention.label == label]
        print(f"  {label:12}{sum(linked) / len(linked):.2f} have a concept")


if __name__ == "__main__":
    score(*map(Path, sys.argv[1:]))
