"""Tell a feed's format from its first bytes, and hand it to its reader."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from notesieve.shared.feeds.cda import read_cda
from notesieve.shared.feeds.documents.xml import name_of, parse_xml
from notesieve.shared.feeds.fhir.nodes import from_xml, nodes
from notesieve.shared.feeds.fhir.resources import read_resource
from notesieve.shared.feeds.hl7.messages import HEADER
from notesieve.shared.feeds.json_values import Located
from notesieve.shared.feeds.outcomes import FeedError, Outcome, Unreadable, at_line

Format = Literal["hl7", "json", "xml"]
NoteReader = Callable[[Mapping[str, object]], Iterable[Outcome]]

_OPENINGS: dict[Format, re.Pattern[str]] = {
    # A bracket alone is not enough: de-identified notes start with the likes of `[**Name**]`.
    "json": re.compile(r'(?:[\s\x1e]++|(?:```|//).*+)*+(\[\s*+)?(\{\s*+["}]|\]\s*+$)'),
    "hl7": HEADER,
    "xml": re.compile(
        r"""\s*+(?=<).*?(<(\w+:)?ClinicalDocument[\s>]|xmlns(:\w+)?=["']http://hl7\.org/fhir["'])""", re.DOTALL
    ),
}


def detect(head: str) -> Format | None:
    return next((name for name, opening in _OPENINGS.items() if opening.match(head)), None)


def read_json(values: Iterable[Located], read_note: NoteReader, feed: str | None) -> Iterator[Outcome]:
    """Yields FHIR resources, and whatever `read_note` makes of other objects."""
    for line, value in values:
        outcomes: Iterable[Outcome]
        if isinstance(value, FeedError):
            outcomes = [value.outcome()]
        elif not isinstance(value, dict):
            outcomes = [Unreadable("invalid_note", "a note should be a JSON object")]
        elif "resourceType" in value and "note_id" not in value:
            outcomes = read_resource(value, feed)
        else:
            outcomes = read_note(value)
        yield from (at_line(outcome, line) for outcome in outcomes)


def read_xml(text: str, feed: str | None) -> Iterator[Outcome]:
    root = parse_xml(text)
    if str(root.tag).startswith("{http://hl7.org/fhir}"):
        for resource in nodes(from_xml(root)):
            yield from read_resource(resource, feed)
    elif name_of(root) == "ClinicalDocument":
        yield from read_cda(root, feed)
    elif documents := root.findall(".//{*}ClinicalDocument"):  # in an envelope
        for document in documents:
            if next(document.iterancestors("{*}ClinicalDocument"), None) is None:
                yield from read_cda(document, feed)
    else:
        raise FeedError("unknown_format", "the XML is neither C-CDA nor FHIR")
