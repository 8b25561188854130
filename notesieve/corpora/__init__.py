"""Annotated corpora in JSON Lines, brat, CoNLL and PubTator."""

from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.corpora.reading import Corpus, read_corpus
from notesieve.corpora.report import Irregularity, ReadingReport

__all__ = ["AnnotatedNote", "Corpus", "Irregularity", "Mention", "ReadingReport", "read_corpus"]
