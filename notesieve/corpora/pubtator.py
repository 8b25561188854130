"""Reads PubTator: `ID|t|title`, `ID|a|abstract`, then a tab-separated line for each mention or relation."""

import re
from collections.abc import Iterator
from pathlib import Path

from notesieve.corpora.drafts import CorpusDraft, DraftSpan, is_aligned
from notesieve.corpora.files import corpus_name, placed_lines
from notesieve.shared.errors import CorpusError

PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"(\S+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t *([^\t]*[^\s])(?: *\t([^\t]*).*)?")
_CODE = re.compile(r"(?<![\w-])\w[\w:.]*")  # between bars, pluses or commas; -1 stands for none
_RELATION = re.compile(r"\S+\t[^\d\t-][^\t]*\t")


def read_pubtator(path: Path, text: str) -> Iterator[CorpusDraft]:
    documents: list[tuple[str, list[str], list[DraftSpan]]] = []
    for place, line in placed_lines(path, text):
        current = documents[-1][0] if documents else None
        if passage := PASSAGE.fullmatch(line.lstrip()):
            if passage[2] == "t" or passage[1] != current:
                documents.append((passage[1], [], []))
            documents[-1][1].append(passage[3])
        elif mention := _MENTION.fullmatch(line.strip()):
            note_id, start, end, quote, label, listed = mention.groups()
            if note_id != current:
                raise CorpusError(f"{place}: the mention doesn't follow the title and abstract of its own document")
            codes = tuple(_CODE.findall(listed or ""))
            documents[-1][2].append(DraftSpan(((int(start), int(end)),), label, place, quote, codes=codes))
        elif line.strip() and not line.startswith("#") and not _RELATION.match(line.strip()):
            raise CorpusError(
                f"{place}: not a PubTator title, abstract, relation or 'ID START END TEXT TYPE' with tabs"
            )
    for note_id, passages, spans in documents:
        # Offsets count one character between title and abstract. A line break keeps them separate sentences.
        # Space at the end of a title is either counted too, or an editor's: the quotes tell which.
        readings = ("\n".join(passages), "\n".join(map(str.rstrip, passages)))
        best = max(readings, key=lambda reading: sum(is_aligned(span, reading) for span in spans))
        yield CorpusDraft(note_id, corpus_name(path), best, spans)
