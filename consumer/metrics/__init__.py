"""Holds the worker's Prometheus metrics."""

from notesieve.consumer.metrics.catalogue import Metrics

__all__ = ["Metrics"]
