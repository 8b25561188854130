"""Fits the shipped weights. Usage, from the repository's root: python -m recipes.attributes.build CORPORA"""

import sys
from pathlib import Path

from notesieve.attributes.fit import fit_weights
from notesieve.consumer.annotators.attributes.lexicon import Lexicon
from notesieve.consumer.annotators.attributes.weights import WEIGHTS
from notesieve.corpora import read_corpus
from recipes.attributes.maccrobat import read_relations, with_bare_quantities


def build(corpora: Path) -> None:
    lexicon = Lexicon.load()
    case_reports = [with_bare_quantities(note, lexicon) for note in read_relations(corpora / "maccrobat" / "train")]
    fit_weights([*read_corpus(corpora / "wards" / "train.jsonl").notes, *case_reports]).save(WEIGHTS)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
