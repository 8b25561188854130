"""Reads annotated corpora in JSON Lines, Label Studio's JSON, brat, CoNLL and PubTator."""

from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.corpora.reading import Corpus, read_corpus
from notesieve.corpora.report import Caveat, Irregularity, ReadingReport

__all__ = ["AnnotatedNote", "Caveat", "Corpus", "Irregularity", "Mention", "ReadingReport", "read_corpus"]
