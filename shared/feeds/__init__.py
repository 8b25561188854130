"""Readers of what hospitals send. Any bytes give notes, or say why they give none."""

from notesieve.shared.feeds.outcomes import Outcome, Reason, Skipped, SkipReason, Unreadable
from notesieve.shared.feeds.records import decode_record

__all__ = ["Outcome", "Reason", "SkipReason", "Skipped", "Unreadable", "decode_record"]
