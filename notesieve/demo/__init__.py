"""Producer, worker and subscriber in one process, shown note by note."""

from pathlib import Path

NOTES = Path(__file__).with_name("notes")  # invented, by a model
