"""`python -m notesieve.assertions` is another name for `notesieve assertions`."""

from notesieve.cli import assertions, main

main(assertions.app)
