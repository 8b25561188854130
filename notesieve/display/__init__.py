"""Decides how `demo`, `extract` and `tail` show results, to people and to programs."""
