"""Fits and scores the weights with which consumer.context decides assertions."""
