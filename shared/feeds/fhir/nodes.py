"""Gives forgiving access to a resource, in which any element may be missing, single, repeated or of the wrong type."""

from collections.abc import Mapping

from notesieve.shared.feeds.documents.layout import Layout
from notesieve.shared.feeds.documents.xml import Element, lay_out, name_of

Node = Mapping[str, object]


class Narrative(str):
    """This is a `div` that is already plain text."""


def values(node: object, *path: str) -> list[object]:
    found = [node]
    for name in path:
        children = [parent.get(name) for parent in found if isinstance(parent, Mapping)]
        found = [item for child in children for item in (child if isinstance(child, list) else [child])]
    return found


def nodes(node: object, *path: str) -> list[Node]:
    return [value for value in values(node, *path) if isinstance(value, Mapping)]


def string(node: object, *path: str) -> str:
    """Returns the first value at `path` that is a string or a whole number, or nothing."""
    return next((str(value) for value in values(node, *path) if isinstance(value, str) or type(value) is int), "")


def from_xml(element: Element) -> object:
    """Returns a resource in FHIR's XML, in the shape of its JSON."""
    name = name_of(element)
    if name == "div":
        layout = Layout()
        lay_out(element, layout, {})
        return Narrative(layout.close())
    if (value := element.get("value")) is not None:
        return value
    if len(element) and name_of(element[0])[:1].isupper():  # `resource` and `contained` only wrap a resource
        return from_xml(element[0])
    children: dict[str, list[object]] = {"resourceType": [name]} if name[:1].isupper() else {}
    for child in element:
        children.setdefault(name_of(child), []).append(from_xml(child))
    return children
