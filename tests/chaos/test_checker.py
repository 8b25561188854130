"""The checker must be able to fail, in each of its ways."""

import hashlib
import json

import pytest

from tests.chaos.checker import Input, judge


def record(offset, revision, replayed=False, **fields):
    note = {"note_id": "n", "revision": revision, "text": f"text {revision}", **fields}
    return Input((0, offset), 99, json.dumps(note).encode(), replayed)


def event(revision, **changes):
    digest = hashlib.sha256(f"text {revision}".encode()).hexdigest()
    fields = {"source": None, "note_id": "n", "revision": revision, "result_id": str(revision), "text_sha256": digest}
    return {**fields, "part": 1, "parts": 1, "status": "final", "entities": [], **changes}


def letter(offset, revision):
    return {"origin": {"partition": 0, "offset": offset}, "source": None, "note_id": "n", "revision": revision}


ONE, TWO = record(0, 1), record(1, 2)
POISON = record(0, 1, text="POISON-KILL")
JUNK = Input((0, 0), 99, b"junk")
MISPLACED = event(1, entities=[{"start": 0, "end": 4, "text": "else"}])


@pytest.mark.parametrize(
    ("inputs", "strong", "weak", "letters", "found"),
    [
        ([ONE, TWO], [event(2), event(1)], [event(1), event(2)], [], set()),
        ([POISON, TWO], [event(2)], [event(2)], [letter(0, 1)], set()),
        ([ONE, TWO], [event(2)], [event(2)], [letter(0, 1)], {"condemned"}),
        ([ONE, record(1, 1, replayed=True)], [event(1)], [event(1)], [letter(0, None)], {"condemned"}),
        ([ONE, TWO], [event(2)], [event(2)], [], {"lost"}),
        ([POISON, record(1, 1, replayed=True)], [], [], [letter(0, 1)], {"lost"}),
        ([JUNK], [], [], [], {"lost"}),
        ([record(0, 1, replaces="old")], [event(1)], [event(1)], [], {"lost", "wrong_state"}),
        ([ONE], [event(1)] * 2, [event(1)] * 2, [], {"doubled"}),
        ([ONE], [event(1)], [event(1)], [letter(0, 1)], {"doubled", "condemned"}),
        ([ONE, record(1, 1, replayed=True)], [event(1)] * 2, [event(1)] * 2, [], {"doubled"}),
        ([ONE], [event(1)], [], [], {"half_published", "wrong_state"}),
        ([ONE], [event(1, parts=2)], [event(1)], [], {"half_published"}),
        ([ONE], [event(1), event(2)], [event(1), event(2)], [], {"invented", "wrong_state"}),
        ([ONE], [MISPLACED], [event(1)], [], {"wrong_state"}),
        ([record(0, 1, status="retracted")], [event(1)], [event(1)], [], {"wrong_state"}),
    ],
)
def test_the_checker_finds_exactly_what_is_wrong(inputs, strong, weak, letters, found):
    assert judge(inputs, strong, weak, letters).faults.keys() == found
