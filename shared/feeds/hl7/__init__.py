"""Reads notes from HL7 v2: MDM and ORU, single, batched or MLLP-framed."""
