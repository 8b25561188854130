"""What the types of each sampled bundle mean. Audit events say so, so the service needs no bundle on its disk."""

from collections import defaultdict
from dataclasses import dataclass

from notesieve.consumer.bundle import DEFAULT_BUNDLE
from notesieve.consumer.bundle.definitions import stored_definitions
from notesieve.consumer.bundle.manifest import DEFINITIONS_FILE, NER_FOLDER
from notesieve.shared.definitions import Definitions
from notesieve.shared.stream_events import AuditEvent


@dataclass(frozen=True)
class Guide:
    definitions: Definitions
    borrowed: bool = False  # from the default bundle

    @property
    def labels(self) -> list[str]:
        return [each.label for each in self.definitions.types]


class Glossary:
    def __init__(self) -> None:
        self._default = Guide(stored_definitions(DEFAULT_BUNDLE / NER_FOLDER / DEFINITIONS_FILE), borrowed=True)
        self._sent: dict[str, Guide] = {}
        self._seen: defaultdict[str, frozenset[str]] = defaultdict(frozenset)

    def learn(self, event: AuditEvent) -> None:
        self._seen[event.bundle] |= {event.entity.label}
        if event.definitions:
            self._sent[event.bundle] = Guide(event.definitions)

    def guide_to(self, bundle: str) -> Guide:
        """Older workers send no definitions. The default bundle's stand in, unless the sample shows other types."""
        if bundle in self._sent:
            return self._sent[bundle]
        seen = self._seen[bundle]
        return self._default if seen.issubset(self._default.labels) else Guide(Definitions().of(sorted(seen)))
