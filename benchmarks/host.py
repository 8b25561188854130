"""How the host's side scales with cores: `python -m benchmarks.host NOTES.jsonl`. Linux only.

It times the worker's steps from records to records and metrics, with no broker. The cache already holds every window's
logits, so the encoder takes no time. Independent processes, which share nothing, show the most that these cores allow.
It prints JSON.
"""

import argparse
import json
import multiprocessing
import os
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median

from benchmarks.feeds import sample_texts
from notesieve.consumer.metrics import Metrics
from notesieve.consumer.pool import Pool
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.bundles import load_pipeline
from notesieve.consumer.worker.count import count
from notesieve.consumer.worker.decode import decode
from notesieve.consumer.worker.infer import infer
from notesieve.consumer.worker.pace import Pace
from notesieve.consumer.worker.quarantine import Batch, Mark
from notesieve.consumer.worker.records import Record
from notesieve.consumer.worker.serialise import Outlets
from notesieve.shared.encodings.events import JSON
from notesieve.shared.feeds.avro import AvroNotes, no_registry
from notesieve.shared.feeds.history import History
from notesieve.shared.settings import Settings


@dataclass(frozen=True)
class Lap:
    tokens: int
    seconds: float
    main_cpu_seconds: float  # without the children's


def race(texts: Sequence[str], cores: Sequence[int], rounds: int) -> dict[str, float]:
    """The rows take turns in each round, so that a slow spell of the machine falls on all of them."""
    with ExitStack() as stack:
        pooled, *apart = (stack.enter_context(_process_on(some)) for some in (cores, *([core] for core in cores)))

        def laps(processes: Sequence[ProcessPoolExecutor], size: int) -> list[Lap]:
            return [lap.result() for lap in [process.submit(_lap, texts, size) for process in processes]]

        rows = [(laps(apart[:1], 1), laps([pooled], len(cores)), laps(apart, 1)) for _ in range(1 + rounds)]
    one, pool, control = zip(*rows[1:], strict=True)  # the first round recorded the logits
    one_speed, pool_speed, control_speed = (
        median(sum(lap.tokens / lap.seconds for lap in together) for together in row) for row in (one, pool, control)
    )
    one_cpu, pool_cpu = (median(lap.main_cpu_seconds for (lap,) in row) for row in (one, pool))
    return {
        "cores": len(cores),
        "tokens": one[0][0].tokens,
        "one_core_tokens_per_second": one_speed,
        "pool_tokens_per_second": pool_speed,
        "independent_tokens_per_second": control_speed,
        "pool_against_one": pool_speed / one_speed,
        "independent_against_one": control_speed / one_speed,
        "share_left_in_main_process": pool_cpu / one_cpu,
    }


def _process_on(cores: Sequence[int]) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _pin, (cores,))


def _pin(cores: Sequence[int]) -> None:
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


@cache
def _worker_parts(processes: int) -> tuple[Settings, Pool, Metrics]:
    settings = Settings(processes=processes, cache_megabytes=4096)
    pool, metrics = Pool(load_pipeline(settings), settings), Metrics()
    pool.start()
    metrics.serve(pool.pipeline)
    return settings, pool, metrics


def _lap(texts: Sequence[str], processes: int) -> Lap:
    settings, pool, metrics = _worker_parts(processes)
    outlets = Outlets(
        settings, dict.fromkeys(settings.topics, JSON), dict.fromkeys(settings.topics, settings.max_record_bytes)
    )
    values = (json.dumps({"note_id": str(number), "text": text}).encode() for number, text in enumerate(texts))
    waiting = [Record(settings.notes_topic, 0, offset, 0, None, value) for offset, value in enumerate(values)]
    pace, history, avro, tokens = Pace(settings, processes), History(), AvroNotes(no_registry, settings), 0
    started, cpu_started = time.perf_counter(), time.process_time()
    while waiting:
        batch, watch = Batch(pace.start_clock(waiting), {0: Mark()}, frozenset(), None), Stopwatch()
        decoded = decode(batch, history, avro)
        inferred = infer(pool, decoded.notes, outlets, watch)
        count(metrics, batch, decoded, inferred, watch)
        tokens += inferred.tally.tokens.total()
        del waiting[: len(batch.records)]
    return Lap(tokens, time.perf_counter() - started, time.process_time() - cpu_started)


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="python -m benchmarks.host", description=__doc__)
    parser.add_argument("notes", type=Path, help="a JSON Lines file of notes")
    parser.add_argument("--characters", type=int, default=250_000 * len(cores), help="the size of the sample of notes")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    print(json.dumps(race(sample_texts(given.notes, given.characters), cores, given.rounds), indent=2))


if __name__ == "__main__":
    main()
