"""Apache Kafka on loopback with no Docker, for trying notesieve and for its tests. Not for production."""
