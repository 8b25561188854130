"""Settles how concepts from several look-ups become one entity's."""

from notesieve.consumer.results import Concept

Found = tuple[Concept, ...]


def first_by_system(*look_ups: Found) -> Found:
    """Return each system's concepts from the first look-up that has any."""
    merged: Found = ()
    for found in filter(None, look_ups):
        if merged:
            taken = {concept.system for concept in merged}
            merged += tuple([concept for concept in found if concept.system not in taken])
        else:
            merged = found
    return merged


def of_system(found: Found, *systems: str) -> Found:
    return tuple([concept for concept in found if concept.system in systems])
