"""Writes and reads events as JSON, or as Avro with a Schema Registry.

Only `avro.py` and `registry.py` import Avro's libraries, and `open_registry` loads them once a registry is named.
"""
