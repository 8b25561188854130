"""This is the way into the command line, for the `notesieve` script and for `python -m notesieve`."""

import os
import signal
import sys

_SERVICES = ("worker", "sink")


def main() -> None:
    # A service that is stopped while it still imports has nothing to finish. Once it runs, it takes the signals over.
    if any(argument in _SERVICES for argument in sys.argv[1:2]):
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: os._exit(0))
    from notesieve import cli

    cli.main()


if __name__ == "__main__":
    main()
