"""Listens for HL7 v2 over MLLP, and acknowledges a message once Kafka has its notes."""
