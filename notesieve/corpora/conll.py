"""Reads CoNLL: a token a line, with its tag in the last column, and a blank line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from notesieve.corpora.drafts import CorpusDraft, DraftSpan
from notesieve.corpora.files import corpus_name, placed_lines
from notesieve.shared.errors import CorpusError

DOCUMENT_START = "-DOCSTART-"
TOKEN = re.compile(r"(\S+)(?:\s.*)?\s(?:O|([BIESLUM])(?:[-_](\S+))?)")
_TABBED_TOKEN = re.compile(r"([^\t]+)(?:\t.*)?\t *(?:O|([BIESLUM])(?:[-_]([^\t]+))?)")  # columns may hold spaces
_UNNAMED_TYPE = "entity"  # of corpora whose tags are a bare B and I
_CONTINUING = frozenset("IMEL")
_UNFINISHED = frozenset("BIM")


@dataclass(frozen=True)
class _Token:
    word: str
    prefix: str | None  # None for O
    label: str
    place: str


def read_conll(path: Path, text: str) -> Iterator[CorpusDraft]:
    """A note is a document, or a sentence where the file marks no documents."""
    documents: list[list[list[_Token]]] = [[[]]]
    for place, line in placed_lines(path, text):
        line = line.strip()
        if line.startswith(DOCUMENT_START):
            documents.append([[]])
        elif match := _TABBED_TOKEN.fullmatch(line) or TOKEN.fullmatch(line):
            documents[-1][-1].append(_Token(match[1].strip(), match[2], match[3] or _UNNAMED_TYPE, place))
        elif not line:
            documents[-1].append([])
        elif not line.startswith("#"):
            raise CorpusError(f"{place}: expected a token, and a tag such as O, B-TYPE or I-TYPE in the last column")
    if len(documents) == 1:
        documents = [[sentence] for sentence in documents[0]]
    name = corpus_name(path)
    for number, sentences in enumerate(filter(any, documents), 1):
        yield _draft(f"{name}-{number}", name, [sentence for sentence in sentences if sentence])


def _draft(note_id: str, source: str, sentences: Sequence[Sequence[_Token]]) -> CorpusDraft:
    """An I that continues nothing starts a span, which is all that IOB1 and IO need."""
    spans: list[DraftSpan] = []
    start = 0
    for sentence in sentences:
        open_label = None
        for token in sentence:
            end = start + len(token.word)
            if token.prefix in _CONTINUING and token.label == open_label:
                spans[-1] = replace(spans[-1], pieces=((spans[-1].pieces[0][0], end),))
            elif token.prefix:
                spans.append(DraftSpan(((start, end),), token.label, token.place))
            open_label = token.label if token.prefix in _UNFINISHED else None
            start = end + 1
    text = "\n".join(" ".join(token.word for token in sentence) for sentence in sentences)
    return CorpusDraft(note_id, source, text, spans)
