"""Files and MLLP into Kafka."""
