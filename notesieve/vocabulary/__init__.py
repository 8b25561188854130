"""Builds a site's vocabulary, and scores concepts."""
