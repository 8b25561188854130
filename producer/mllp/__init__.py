"""An MLLP listener: HL7 v2 over TCP, acknowledged once Kafka has the notes."""
