import pytest

from notesieve.shared.encodings.events import EventReader
from notesieve.shared.settings import Settings
from notesieve.sink import cursor
from notesieve.sink.cursor import Cursor
from notesieve.sink.offsets import Position
from tests.support.tables import entity, event


def record(*found, **fields):
    return event(*found, **fields).model_dump_json().encode()


def follow(position, log, log_start=0):
    """Reads a partition, given as records by offset, from where `position` says. Returns the cursor and its losses."""
    losses = []
    reader = Cursor(position, lambda *loss: losses.append(loss), EventReader(Settings()))
    for offset, value in log.items():
        if offset >= (position.start or 0):
            reader.read(offset, value, lambda: log_start)
    return reader, losses


def found(reader):
    return ["".join(each.text for each in whole.entities) for whole in reader.events]


def test_after_a_stop_at_any_record_each_result_comes_once_and_whole():
    log = {
        0: record("a", part=1, parts=2),
        1: record("x", note_id="n2", part=1, parts=3),
        2: record("single", note_id="n3"),
        4: record("b", part=2, parts=2),
        5: record("y", note_id="n2", part=2, parts=3),
        7: record("z", note_id="n2", part=3, parts=3),
    }
    for first_stop in range(9):
        for second_stop in range(9):  # also while it reads the waiting parts again
            position, results = Position(), []
            for stop in (first_stop, second_stop, 9):
                reader, losses = follow(position, {offset: log[offset] for offset in log if offset < stop})
                position, results = reader.position, results + found(reader) + losses
            assert (results, position) == (["single", "ab", "xyz"], Position(8))


def test_a_part_that_never_comes_holds_up_nothing_and_is_given_up_only_at_the_end(monkeypatch):
    reader, losses = follow(Position(), {3: record("a", parts=2), 4: record("later", note_id="n2")})
    monkeypatch.setattr(cursor, "PATIENCE_SECONDS", -1)
    reader.give_up_stale()
    assert (found(reader), reader.position, losses) == (["later"], Position(5, (3,)), [])
    reader.reach_end(6, lambda: 0)
    reader.give_up_stale()
    assert (reader.position, losses) == (Position(6), [("incomplete", 3, 1)])


@pytest.mark.parametrize(
    "value",
    [
        None,
        b"\xff junk",
        b'{"note_id": "n1", "text": "A note."}',
        record("a", revision=2**63),
        record(entity("a", end=2**31)),
        record(entity("a", id="x" * 3000)),
        record("twice", "twice"),
        record("a", part=3, parts=2),
    ],
    ids=range(8),
)
def test_a_record_that_the_tables_can_t_take_is_counted_and_passed_over(value):
    reader, losses = follow(Position(), {0: value, 1: record("next")})
    assert (found(reader), losses) == (["next"], [("not_an_event", 0, 1)])


def test_records_that_retention_deleted_are_counted_and_no_longer_awaited():
    reader, losses = follow(Position(5, (2,)), {9: record("a")}, log_start=8)
    assert (found(reader), reader.position, losses) == (["a"], Position(10), [("retention", 2, 1), ("retention", 5, 3)])


def test_a_log_that_starts_again_is_read_from_its_start():
    reader, _ = follow(Position(50, (40,)), {})
    reader.read(0, record("a"), lambda: 0)
    assert (found(reader), reader.position) == (["a"], Position(1))
