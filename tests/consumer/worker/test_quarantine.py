import pytest

from notesieve.consumer.worker.errors import WorkerFault
from notesieve.consumer.worker.quarantine import Batch, Mark
from notesieve.consumer.worker.records import Failure, Record


def batch_of(number, mark=None, inherited=(), replayed=False):
    records = [Record("notes", 0, 10 + index, 0, None, b"", replayed) for index in range(number)]
    return Batch(records, {0: mark or Mark()}, frozenset(inherited), membership=None)


def committed(offsets):
    return [(offset.offset, Mark.parse(offset.metadata)) for offset in offsets]


def fail_all(batch, reason="processing_failed"):
    return [Failure(record, reason, "why") for record in batch.records]


@pytest.mark.parametrize("metadata", [None, "", "reset by an operator", "notesieve/1 1 2", "notesieve/1 1 2 x"])
def test_an_offset_that_another_tool_committed_carries_no_suspicion(metadata):
    assert Mark.parse(metadata) == Mark()


@pytest.mark.parametrize(
    ("mark", "metadata"), [(Mark(7, 1, 2), "notesieve/1 7 1 2"), (Mark(7, 1, 2, "a+/b"), "notesieve/2 7 1 2 a+/b")]
)
def test_a_mark_names_its_topic_where_that_has_an_id(mark, metadata):
    assert (mark.at("notes", 0, 5).metadata, Mark.parse(metadata)) == (metadata, mark)


def test_only_the_first_batch_of_an_inherited_backlog_is_marked_and_the_mark_makes_no_progress():
    assert batch_of(3).offsets_before() == []
    assert committed(batch_of(3, inherited=[0]).offsets_before()) == [(10, Mark(suspect_until=13))]


def test_a_suspects_attempt_is_counted_before_it_is_made_and_forgotten_when_it_commits():
    batch = batch_of(1, Mark(suspect_until=13, attempts=1))
    assert committed(batch.offsets_before()) == [(10, Mark(13, attempts=2))]
    assert committed(batch.offsets_after([], batch.records, limit=5)) == [(11, Mark(13))]


def test_a_run_of_failures_carries_over_from_the_mark_and_ends_with_a_result():
    batch = batch_of(3, Mark(failures=4))
    assert committed(batch.offsets_after(fail_all(batch)[::2], batch.records[1:2], limit=5)) == [(13, Mark(failures=1))]
    with pytest.raises(WorkerFault, match="6 records in a row failed, the last at partition 0, offset 11"):
        batch.offsets_after(fail_all(batch), [], limit=5)


@pytest.mark.parametrize(("reason", "replayed"), [("invalid_json", False), ("processing_failed", True)])
def test_neither_junk_nor_a_replay_that_fails_again_can_stop_the_stream(reason, replayed):
    batch = batch_of(20, replayed=replayed)
    assert committed(batch.offsets_after(fail_all(batch, reason), [], limit=0)) == [(30, Mark())]
