"""What the page may ask of the service."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from notesieve.review.cases import Case
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Answer
from notesieve.shared.stream_events import Correction, FactAnswer, FeedbackEvent

ShortText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class UnfitAnswer(NotesieveError):
    """The answer does not fit its entity."""


class FromSeat(BaseModel):
    reviewer: ShortText = ""
    page: ShortText = ""


class OfSample(BaseModel):
    feed: str = ""  # by default, all
    bundle: str = ""  # by default, the newest


class ForFigures(OfSample):
    margin: float = Field(default=0.05, ge=0.005, le=0.5)


class ForNext(FromSeat, OfSample):
    skipped: frozenset[str] = frozenset()
    wanted: str = ""


class OfEntity(FromSeat):
    entity_id: str


class Answered(OfEntity):
    answer: Answer
    correction: Correction | None = None
    facts: list[bool | None] = []  # whether each of the case's is right

    def as_event(self, case: Case, labels: list[str], reviewer: str) -> FeedbackEvent:
        if self.facts and (self.answer != "right" or len(self.facts) != len(case.facts)):
            raise UnfitAnswer("facts: give one for each attribute and concept of a right entity")
        if correction := self.correction:
            if self.answer not in ("wrong_span", "wrong_label"):
                raise UnfitAnswer("correction: only a wrong span or a wrong label takes one")
            if correction.label not in labels:
                raise UnfitAnswer("correction: the label is none of the bundle's types")
            if not (case.passage.text_at(correction.start, correction.end) or "").strip():
                raise UnfitAnswer("correction: the span must hold words of the passage")
            if (correction.label, correction.start, correction.end) == (case.label, *case.passage.span):
                raise UnfitAnswer("correction: it changes nothing")
        judged = zip(case.facts, self.facts, strict=False)
        return FeedbackEvent(
            entity_id=case.id,
            reviewer=reviewer,
            time=datetime.now(UTC),
            answer=self.answer,
            correction=self.correction,
            facts=[FactAnswer(kind=fact.kind, name=fact.name, right=right) for fact, right in judged],
        )
