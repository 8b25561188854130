"""Scores a bundle beside the baselines."""
