"""`python -m notesieve.assertions` is another name for `notesieve assertions`."""

import sys

from notesieve.cli import main

sys.argv.insert(1, "assertions")
main()
