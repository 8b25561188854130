"""Fits and scores the weights with which consumer.annotators decides assertions."""
