"""Compares two runs over the same notes: `runs` reads them, `store` pairs their notes, `changes` pairs each note's
entities, `report` counts, and `terminal` shows.
"""
