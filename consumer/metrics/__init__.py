"""The worker's Prometheus metrics."""

from consumer.metrics.catalogue import Metrics

__all__ = ["Metrics"]
