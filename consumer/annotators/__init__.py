"""Annotators add facts to a note's judged entities. Each is a folder that owns one fact, and `row.py` runs them."""
