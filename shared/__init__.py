"""Holds what both ends of the stream agree on: events, settings, Kafka set-up and feed formats."""
