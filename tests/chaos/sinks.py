"""Two sinks and their PostgreSQL beside the workers, and the faults that strike them."""

import signal
import time
from contextlib import contextmanager

from benchmarks.postgres_process import Postgres
from tests.chaos.faults import PAST_THE_SESSION_TIMEOUT
from tests.support.sinks import Sinks


def kill_a_sink(stage, sinks, _server):
    stage.send(60)
    time.sleep(stage.random.uniform(0, 0.5))
    sinks.kill(stage.random.choice(sinks.live))


def freeze_a_sink(stage, sinks, _server):
    stage.send(60)
    time.sleep(stage.random.uniform(0, 0.5))
    zombie = stage.random.choice(sinks.live)
    zombie.process.send_signal(signal.SIGSTOP)
    stage.pause(PAST_THE_SESSION_TIMEOUT)
    zombie.process.send_signal(signal.SIGCONT)


def crash_the_database(stage, _sinks, server):
    server.crash()
    stage.pause(2)
    server.start()


_ROUND = (kill_a_sink, freeze_a_sink, crash_the_database, kill_a_sink, kill_a_sink)


@contextmanager
def sinks_beside(stage, folder, **variables):
    """Gives the sinks, and a function that strikes them with the fault of that number and returns its name."""
    with Postgres() as server, Sinks(stage.sandbox, folder, server.url(), number=2, **variables) as sinks:

        def strike(number):
            fault = _ROUND[number % len(_ROUND)]
            fault(stage, sinks, server)
            stage.until(sinks.all_have_partitions, "the sinks to share out the partitions")
            return fault.__name__

        stage.until(sinks.all_have_partitions, "the sinks to start")
        yield sinks, strike
