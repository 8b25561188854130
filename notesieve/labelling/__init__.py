"""Draws a sample of a site's notes, and writes it out for a labelling tool. `notesieve.corpora` reads it back."""
