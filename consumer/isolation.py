"""Finds the notes on which the pipeline raises, so that they cost their batch-mates nothing."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Result
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.errors import BackendError, NotesieveError
from notesieve.shared.events import MAX_NOTE_CHARACTERS, Note
from notesieve.shared.logs import describe, get_logger

log = get_logger(__name__)

_PLAIN_SENTENCES = (
    "Tamoxifen was stopped for pneumonia on day {}.",
    "Core biopsy {} of the left breast shows invasive ductal carcinoma, grade 2, ER positive and HER2 negative.",
    "She reports no fever, and has walked {} steps since the last visit.",
    "Continue metformin {} mg, and repeat the chest CT in three months.",
)


class PipelineFault(NotesieveError):
    """The pipeline fails on a plain note too, so no note is to blame."""


@dataclass(frozen=True, slots=True)
class Raised:
    """This stands in for the result of a note on which the pipeline raised."""

    fields: dict[str, object]  # of the exception, and safe to log

    @property
    def message(self) -> str:
        return f"the pipeline raised {self.fields['error']}"


def process_isolated(
    pipeline: Pipeline, notes: Sequence[Note], stopwatch: Stopwatch | None = None
) -> Sequence[Result | Raised]:
    """Gives one outcome for each note, by halving a batch that raises. A fault that is no note's is raised."""
    outcome = _attempt(pipeline, notes, stopwatch)
    if not isinstance(outcome, Raised):
        return outcome
    if len(notes) > 1:
        halves = notes[: len(notes) // 2], notes[len(notes) // 2 :]
        return [each for half in halves for each in process_isolated(pipeline, half, stopwatch)]
    check_pipeline(pipeline, sum(len(note.text) for note in notes), stopwatch)
    return [outcome]


def check_pipeline(pipeline: Pipeline, characters: int = 0, stopwatch: Stopwatch | None = None) -> Result:
    """Serves a plain note of at least this length, and raises if that fails. It is run before any note is blamed."""
    text = " ".join(_plain_sentences(characters))[:MAX_NOTE_CHARACTERS]
    outcome = _attempt(pipeline, [Note(note_id="probe", text=text)], stopwatch)
    if isinstance(outcome, Raised):
        log.error("probe_raised", **outcome.fields)
        raise PipelineFault(f"the pipeline raises {outcome.fields['error']} even on a plain test note")
    return outcome[0]


def _attempt(pipeline: Pipeline, notes: Sequence[Note], stopwatch: Stopwatch | None) -> Sequence[Result] | Raised:
    try:
        return pipeline.process(notes, stopwatch).results
    except BackendError:
        raise
    except MemoryError:
        raise BackendError("the process ran out of memory") from None
    except Exception as error:
        return Raised(describe(error))  # the exception itself would keep the failed batch's arrays alive


def _plain_sentences(characters: int) -> Iterator[str]:
    """The numbers keep the cache from answering in the model's place."""
    while characters >= 0:
        sentence = random.choice(_PLAIN_SENTENCES).format(random.randrange(10**6))
        characters -= len(sentence) + 1
        yield sentence
