"""Reads the names that a resource goes by, and those by which it names the notes that it replaces or adds to."""

from typing import NamedTuple

from notesieve.shared.feeds.fhir.nodes import Node, nodes, string
from notesieve.shared.feeds.fhir.references import References, search_of


class Targets(NamedTuple):
    ids: list[str]
    identifiers: list[str]  # each as `system|value`


def identifiers(resource: Node) -> list[str]:
    named = nodes(resource, "masterIdentifier") + nodes(resource, "identifier")
    return [_token(identifier) for identifier in named if string(identifier, "value")]


def targets(resource: Node, code: str, note_id: str, references: References) -> Targets:
    """Return the notes to which the resource has the relation `code`."""
    found = Targets([], [])
    for relation in nodes(resource, "relatesTo"):
        if code not in (string(relation, "code"), string(relation, "code", "coding", "code")):
            continue
        elements = nodes(relation, "target") + nodes(relation, "targetReference")
        reference = string(next(iter(elements), None), "reference")
        named = nodes(relation, "targetIdentifier") + [one for each in elements for one in nodes(each, "identifier")]
        if "?" in reference:
            tokens = search_of(reference).get("identifier", [])
            found.identifiers.extend(token if "|" in token else f"|{token}" for token in tokens)
        elif reference:
            found.ids.append(references.id_of(elements))
        else:
            found.identifiers.extend(_token(identifier) for identifier in named if string(identifier, "value"))
    own_values = [name.partition("|")[2] for name in identifiers(resource)]
    # Where this resource shows that the sender's identifiers are not its ids, an equal id is another note's.
    if not own_values or note_id in own_values:
        found.ids.extend(name.partition("|")[2] for name in found.identifiers)
    return found


def _token(identifier: Node) -> str:
    return f"{string(identifier, 'system')}|{string(identifier, 'value')}"
