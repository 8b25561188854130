"""Jobs for a pool, in a module that its children can import."""

import os

from tests.support.faulty_worker import strike


def results(pipeline, notes, stopwatch):
    return os.getpid(), pipeline.process([each.note for each in notes], stopwatch).results


def struck(_pipeline, notes, _stopwatch):
    """Each note's id names the fault that it causes."""
    for each in notes:
        strike(each.note.note_id, each.note.text)
