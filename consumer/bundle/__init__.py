"""A bundle is an NER model, and the noise filter that was fitted to it."""

from notesieve.consumer.bundle.manifest import PROBABILITY_BUCKETS, Manifest, Reference
from notesieve.consumer.bundle.reading import DEFAULT_BUNDLE, Bundle

__all__ = ["DEFAULT_BUNDLE", "PROBABILITY_BUCKETS", "Bundle", "Manifest", "Reference"]
