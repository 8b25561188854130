"""Fits and scores the annotator that gives entities their attributes."""
