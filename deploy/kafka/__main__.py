"""`python -m deploy.kafka`: a broker on loopback until Ctrl-C. Its data is deleted when it stops."""

import argparse
import contextlib
import signal
import sys
import tempfile
from pathlib import Path

from deploy.kafka.cluster import Cluster
from notesieve.shared.errors import NotesieveError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.kafka", description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--nodes", type=int, choices=(1, 3), default=1)
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="notesieve-kafka-") as folder,
        Cluster(Path(folder), nodes=arguments.nodes, port=arguments.port) as cluster,
    ):
        print(f"Kafka is ready at {cluster.address()}, with its logs in {folder}. Ctrl-C stops it.", flush=True)
        sys.exit(cluster.processes[1].wait())


try:
    main()
except NotesieveError as error:
    sys.exit(str(error))
