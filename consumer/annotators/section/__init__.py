"""Finds the section that an entity stands in.

`headings.py` knows a heading when it sees one, and `outline.py` follows the headings through a note.
"""
