"""Finds the standard codes that an entity stands for. No code is better than a wrong one."""

from notesieve.consumer.annotators.concepts.annotator import Concepts

__all__ = ["Concepts"]
