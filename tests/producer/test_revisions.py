import time

from notesieve.producer import revisions
from notesieve.producer.revisions import RevisionClock
from notesieve.shared.events import Note

NOTE = Note(note_id="a", text="")


def test_edits_in_one_millisecond_get_growing_timestamps_that_never_run_ahead():
    clock = RevisionClock()
    stamps = [clock.stamp(note) for note in [NOTE, NOTE, Note(note_id="b", text="", replaces="a")] * 10]
    assert stamps == sorted(set(stamps))
    assert stamps[-1] <= time.time_ns() // 1_000_000


def test_a_clock_that_is_set_back_does_not_reorder_edits(monkeypatch):
    times = iter([9_000_000, 5_000_000, 5_000_000])
    monkeypatch.setattr(revisions.time, "time_ns", lambda: next(times, 0))
    clock = RevisionClock()
    assert [clock.stamp(note) for note in (NOTE, Note(note_id="b", text=""), NOTE)] == [9, 9, 10]
