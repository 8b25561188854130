"""Reads notes from FHIR R4: DocumentReference, DiagnosticReport and Composition, alone or in Bundles."""
