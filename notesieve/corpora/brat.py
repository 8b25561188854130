"""Reads brat standoff, in which NAME.txt holds a note, and NAME.ann its annotations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from notesieve.corpora.drafts import CorpusDraft, DraftSpan
from notesieve.corpora.files import placed_lines, read_text
from notesieve.corpora.report import Caveat, ReadingReport
from notesieve.shared.errors import CorpusError
from notesieve.shared.events import Assertion

UNCHECKED = "UNCHECKED"  # the type of the mark that a sample's note bears until someone has labelled it
TYPES_FILE = "annotation.conf"
PREFILLED_BY = "# Pre-filled by notesieve"  # opens that file in a sample whose entities were filled in

_SPAN = re.compile(r"(T\S+)\s+(\S+)\s+(\d{1,12}\s+\d{1,12}(?:;\s*\d{1,12}\s+\d{1,12})*)(?:\s(.*))?")
_EVENT = re.compile(r"(E\S+)\s+\S+:(T\S+)")
_ATTRIBUTE = re.compile(r"[AM]\S+\s+(\S+)\s+(\S+)(?:\s+(\S+))?")
_OTHER_ANNOTATION = re.compile(r"[EAMRN]\d|[#*]")

# An attribute says it by its name alone (`Negation E1`), or by the value of one of these (`Polarity E1 NEG`).
_VALUED_ATTRIBUTES = {"polarity", "assertion"}
_ASSERTIONS: dict[str, Assertion] = {
    **dict.fromkeys(("neg", "negated", "negation", "negative", "absent"), "absent"),
    **dict.fromkeys(("uncertain", "maybe_pos", "maybe_neg", "speculation", "possible"), "possible"),
    **dict.fromkeys(("pos", "positive", "present"), "present"),
    "family": "family",
}


def read_brat(annotation_files: Sequence[Path], report: ReadingReport) -> Iterator[CorpusDraft]:
    """The files are read together: an unmarked span is `present` only in a corpus that marks polarity somewhere."""
    spans_of = {path: _read_spans(path) for path in annotation_files}
    marks_polarity = any(span.assertion for spans in spans_of.values() for span in spans)
    prefilled = set(filter(_is_prefilled, {path.parent for path in annotation_files}))
    for path, spans in spans_of.items():
        if mark := next((span for span in spans if span.label == UNCHECKED), None):
            report.add(Caveat.UNCHECKED, mark.place)
            continue
        if not spans:
            report.add(Caveat.EMPTY, str(path))  # brat makes such a file for a note that nobody has opened
        if path.parent in prefilled:
            report.add(Caveat.PREFILLED, str(path))
        if marks_polarity:
            spans = [replace(span, assertion=span.assertion or "present") for span in spans]
        yield CorpusDraft(path.stem, path.absolute().parent.name, read_text(path.with_suffix(".txt")), spans)


def _is_prefilled(folder: Path) -> bool:
    return (folder / TYPES_FILE).is_file() and PREFILLED_BY in read_text(folder / TYPES_FILE)


def _read_spans(path: Path) -> list[DraftSpan]:
    spans: list[tuple[str, DraftSpan]] = []
    triggers: dict[str, str] = {}
    assertions: dict[str, Assertion] = {}
    for place, line in placed_lines(path, read_text(path)):
        line = line.strip()
        if match := _SPAN.fullmatch(line):
            name, label, offsets, quote = match.groups()
            pieces = tuple((int(start), int(end)) for start, end in map(str.split, offsets.split(";")))
            spans.append((name, DraftSpan(pieces, label, place, quote)))
        elif match := _EVENT.match(line):
            triggers[match[1]] = match[2]
        elif match := _ATTRIBUTE.match(line):
            if assertion := _assertion(match[1].lower(), (match[3] or "true").lower()):
                assertions[match[2]] = assertion
        elif line and not _OTHER_ANNOTATION.match(line):
            raise CorpusError(f"{place}: not a brat annotation, such as 'T1<tab>TYPE START END<tab>TEXT'")
    by_span = {triggers.get(target, target): assertion for target, assertion in assertions.items()}
    return [replace(span, assertion=by_span.get(name)) for name, span in spans]


def _assertion(attribute: str, value: str) -> Assertion | None:
    if attribute in _VALUED_ATTRIBUTES:
        return _ASSERTIONS.get(value)
    return _ASSERTIONS.get(attribute) if value in {"true", "yes"} else None
