import weakref
from collections import Counter

import pytest

from notesieve.labelling.drawing import draw
from notesieve.labelling.record import Earlier, record_of
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Note

NONE_EARLIER = Earlier.read([])


def note(name, **fields):
    return Note(**{"note_id": str(name), "text": f"Note {name}.", **fields})


def drawn(notes, count=100, seed=0, earlier=NONE_EARLIER):
    return [each.text for each in draw(notes, count, seed, earlier)]


def earlier_sample(folder, *notes):
    (folder / "drawn.json").write_text(record_of({each.note_id: each for each in notes}))
    return Earlier.read([folder])


def test_the_seed_decides_the_sample_and_the_order_of_the_input_does_not():
    notes = [note(number) for number in range(5_000)]
    first = drawn(notes, 20)
    assert len(first) == 20
    assert drawn(notes[::-1] + notes, 20) == first
    assert drawn(notes, 2_000)[:20] == first  # with room for all, no lot is let go
    assert drawn(notes, 20, seed=1) != first


def test_every_note_has_the_same_chance():
    notes = [note(number) for number in range(10)]
    times = Counter(text for seed in range(1_000) for text in drawn(notes, 3, seed))
    assert len(times) == 10
    assert all(245 < each < 355 for each in times.values())


def test_a_long_input_is_not_held():
    alive, most = weakref.WeakValueDictionary(), 0

    def notes():
        nonlocal most
        for number in range(10_000):
            alive[number] = each = note(number)
            most = max(most, len(alive))
            yield each

    assert len(drawn(notes(), 10)) == 10
    assert most < 2_010


@pytest.mark.parametrize(
    ("notes", "standing"),
    [
        ([note(1), note(1, status="retracted")], []),
        ([note(1, status="retracted", revision=2), note(1, revision=1)], []),
        ([note(1, status="retracted"), note(1)], ["Note 1."]),
        ([note(1), note(1, text="Edited.")], ["Edited."]),
        ([note(1, text="Edited.", revision=2), note(1, revision=1)], ["Edited."]),
        ([note(1, revision=7), note(2, replaces="1", revision=1)], ["Note 2."]),
        ([note(2, replaces="1"), note(1)], ["Note 2."]),
        ([note(1), note(2, replaces="1", source="lab")], ["Note 1.", "Note 2."]),
        ([note(1), note(2, appends="1")], ["Note 1.", "Note 2."]),
        ([note(1), note(2, text="Note 1."), note(3, text=" \n")], ["Note 1."]),
    ],
)
def test_only_the_notes_that_stand_are_drawn(notes, standing):
    assert sorted(drawn(notes)) == standing


def test_drawn_notes_that_are_retracted_much_later_give_way_to_others():
    notes = [note(number) for number in range(5_000)]
    first = draw(notes, 40, 0, NONE_EARLIER)
    retractions = [note(each.note_id, status="retracted") for each in first[:20]]
    assert draw(notes + retractions, 20, 0, NONE_EARLIER) == first[20:]


def test_an_earlier_sample_bars_its_notes_their_kin_and_its_patients(tmp_path):
    earlier = earlier_sample(tmp_path, note(1, patient_id="p"), note(2))
    notes = [
        note(2, text="Edited."),
        note(3, patient_id="p", source="lab"),
        note(4, text="Note\n2."),
        note(5, replaces="2"),
        note(6, appends="2"),
        note(7, patient_id="q"),
        note(8),
    ]
    assert sorted(drawn(notes, earlier=earlier)) == ["Note 7.", "Note 8."]


def test_barred_notes_do_not_crowd_out_the_few_others(tmp_path):
    earlier = earlier_sample(tmp_path, note("first", patient_id="p"))
    notes = [note(number, patient_id="p" if number % 500 else "q") for number in range(5_000)]
    assert len(drawn(notes, 10, earlier=earlier)) == 10


def test_a_folder_that_is_no_sample_is_refused_with_none_of_its_content(tmp_path):
    with pytest.raises(ConfigError, match="takes a folder that `notesieve sample` wrote"):
        Earlier.read([tmp_path])
    (tmp_path / "drawn.json").write_text('{"note-1": "SECRET"}')
    with pytest.raises(ConfigError, match="is not as") as refusal:
        Earlier.read([tmp_path])
    assert "SECRET" not in str(refusal.value)
