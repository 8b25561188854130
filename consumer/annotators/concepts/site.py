"""Asks a site's own vocabulary before the shipped one."""

from notesieve.consumer.annotators.concepts.index import Index
from notesieve.consumer.annotators.concepts.keys import Kind
from notesieve.consumer.annotators.concepts.merging import Found, first_by_system, of_system


def with_site(site: Index, kind: Kind, name: str, shipped: Found) -> Found:
    """Return the site's concepts of a name, and the shipped ones of other systems.

    The site is also asked for the ingredients or the gene, so that it need not list brands and stains.
    """
    parts = [site.find(kind, each.name or "") or () for each in of_system(shipped, "RxNorm", "HGNC")]
    systems = dict.fromkeys(concept.system for part in parts for concept in part)
    of_every_part = [system for system in systems if all(of_system(part, system) for part in parts)]
    by_parts = dict.fromkeys(each for system in of_every_part for part in parts for each in of_system(part, system))
    return first_by_system(site.find(kind, name) or (), tuple(by_parts), shipped)
