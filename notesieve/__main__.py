"""`python -m notesieve`."""

from notesieve.cli import main

main()
