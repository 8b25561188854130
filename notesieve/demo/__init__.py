"""Runs a producer, a worker and a subscriber in one process, and shows them note by note."""

from pathlib import Path

NOTES = Path(__file__).with_name("notes")  # invented, by a model
