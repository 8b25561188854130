"""Fits noise removal to an NER model, and writes the bundle."""
