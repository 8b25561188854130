import pytest

from notesieve.consumer.isolation import PipelineFault, Raised, process_isolated
from notesieve.shared.errors import BackendError
from notesieve.shared.events import Note


@pytest.fixture
def outcomes(pipeline, monkeypatch):
    def run(texts, fails, error=ValueError):
        process = pipeline.process

        def breaking(notes, stopwatch):
            for note in filter(lambda note: fails(note.text), notes):
                raise error(note.text)
            return process(notes, stopwatch)

        monkeypatch.setattr(pipeline, "process", breaking)
        return process_isolated(pipeline, [Note(note_id="n", text=text) for text in texts])

    return run


def test_a_note_that_raises_keeps_its_place_and_is_not_quoted(outcomes):
    first, poison, last = outcomes(["Gout.", "POISON", "Asthma."], lambda text: text == "POISON")
    assert (first.note.text, last.note.text) == ("Gout.", "Asthma.")
    assert isinstance(poison, Raised)
    assert poison.message == "the pipeline raised ValueError"
    assert "POISON" not in repr(poison)


def test_a_note_is_not_blamed_where_a_plain_one_of_its_length_raises_too(outcomes):
    with pytest.raises(PipelineFault):
        outcomes(["Gout. " * 100], lambda text: len(text) > 500)


def test_a_note_is_not_blamed_for_a_lack_of_memory(outcomes):
    with pytest.raises(BackendError, match="out of memory"):
        outcomes(["Gout."], lambda text: text == "Gout.", MemoryError)
