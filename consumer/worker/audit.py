"""Samples entities for review. An entity's id decides, so every worker and every replay picks the same ones."""

from collections.abc import Iterator, Sequence

from notesieve.consumer.bundle import Bundle
from notesieve.consumer.events import Outline
from notesieve.consumer.metrics.feeds import feed_of
from notesieve.consumer.results import Result
from notesieve.shared.settings import Settings
from notesieve.shared.stream_events import SNIPPET_CONTEXT, AuditEvent

_DRAW_DIGITS = 12


def is_sampled(entity_id: str, rate: float) -> bool:
    return int(entity_id[:_DRAW_DIGITS], 16) < rate * (1 << 4 * _DRAW_DIGITS)


def audit_events(
    result: Result, outlines: Sequence[Outline], bundle: Bundle, settings: Settings
) -> Iterator[AuditEvent]:
    for outline in outlines:
        event = outline.head
        rate = settings.audit_strong_rate if event.verdict == "strong" else settings.audit_weak_rate
        for entity in outline.entities:
            # Reviews measure and repair the model's filter. A site's terms have gone round it, and a lean entity has
            # no features to repair it with.
            if entity.origin == "terms" or not len(entity.features) or not is_sampled(outline.id_of(entity), rate):
                continue
            start = max(entity.start - SNIPPET_CONTEXT, 0)
            yield AuditEvent(
                entity=outline.event_of(entity),
                verdict=event.verdict,
                result_id=event.result_id,
                note_id=event.note_id,
                source=event.source,
                revision=event.revision,
                feed=feed_of(event.source, settings.feeds),
                bundle=event.bundle,
                backend=event.backend,
                snippet=result.note.text[start : entity.end + SNIPPET_CONTEXT],
                snippet_start=entity.start - start,
                snippet_end=entity.end - start,
                features=dict(zip(bundle.feature_names, entity.features.tolist(), strict=True)),
                sampling_rate=rate,
                definitions=bundle.definitions,
            )
