"""Follow references within a record. Nothing is ever fetched."""

from collections.abc import Mapping
from urllib.parse import parse_qs

from notesieve.shared.feeds.fhir.nodes import Node, nodes, string
from notesieve.shared.feeds.limits import MAX_EXPANDED_BYTES, too_large
from notesieve.shared.feeds.notes import is_social_security


def relative(reference: str) -> str:
    """Returns `Patient/1` from any URL of it."""
    return "/".join(reference.partition("/_history/")[0].rstrip("/").split("/")[-2:])


def search_of(reference: str) -> dict[str, list[str]]:
    """Return the parameters of a conditional reference, such as `Patient?identifier=system|value`."""
    return parse_qs(reference.partition("?")[2])


class References:
    """Holds the resources that a reference may name: the contained ones, then those of each enclosing Bundle."""

    def __init__(self, resources: Mapping[str, Node], outer: "References | None" = None) -> None:
        self._resources = resources
        self._outer = outer
        self._resolved_bytes = 0

    def with_entries(self, entries: list[Node]) -> "References":
        found = {}
        for entry in entries:
            for resource in nodes(entry, "resource"):
                found[f"{string(resource, 'resourceType')}/{string(resource, 'id')}"] = resource
                if url := string(entry, "fullUrl"):
                    found[url] = found[relative(url)] = resource
        return References(found, self)

    def with_contained(self, resource: Node) -> "References":
        return References({f"#{string(inner, 'id')}": inner for inner in nodes(resource, "contained")}, self)

    def find(self, reference: str) -> Node | None:
        found = self._resources.get(reference) or self._resources.get(relative(reference))
        return found or (self._outer.find(reference) if self._outer else None)

    def count_resolved(self, size: int) -> None:
        """Many notes may point at one large Binary, and the work must stay in proportion to the record."""
        if self._outer:
            self._outer.count_resolved(size)
        self._resolved_bytes += size
        if self._resolved_bytes > MAX_EXPANDED_BYTES:
            raise too_large("what the Bundle's attachments point to", MAX_EXPANDED_BYTES)

    def id_of(self, references: list[Node]) -> str:
        """Returns the id of what the first of some Reference elements points to."""
        element = next(iter(references), None)
        reference = string(element, "reference")
        if reference.startswith("#"):  # a contained resource's id means nothing outside
            ids = sorted(nodes(self.find(reference), "identifier"), key=_is_social_security)
            return next(filter(None, (string(identifier, "value") for identifier in ids)), "")
        if "?" in reference:
            return _sought_id(search_of(reference))
        if reference:
            return string(self.find(reference), "id") or relative(reference).rpartition("/")[2]
        return string(element, "identifier", "value")


def _sought_id(search: dict[str, list[str]]) -> str:
    """A lone parameter is an id under any name, as servers add their own, such as `mrn`."""
    for name in ("identifier", "_id", *(search if len(search) == 1 else ())):
        if name in search:
            return search[name][-1].rpartition("|")[2]
    return ""


def _is_social_security(identifier: Node) -> bool:
    return is_social_security(string(identifier, "system"), string(identifier, "type", "coding", "code"))
