"""Speed, side by side on the same weights and notes: `python -m benchmarks.speed NOTES.jsonl`. Linux only.

Prints JSON. It needs no network, and no broker but the one that it starts for `--kafka`.
"""

import argparse
import json
import multiprocessing
import os
import re
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks import contestants, encoders
from benchmarks.contestants import Race, Timing
from benchmarks.feeds import sample_texts
from benchmarks.peers import PEERS
from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.shared.errors import ConfigError

Contestant = Callable[[Race], Timing]

_ON_CPU, _ON_GPU = ("onnx-int8-static", "onnx-int8", "onnx", "torch"), ("torch-packed", "torch")


def race_all(race: Race, entries: dict[str, Contestant], rounds: int) -> dict[str, Any]:
    """Contestants take turns, so that a slow minute of the machine's befalls them all. Each gives its median round."""
    device = resolve_device(race.device)
    peaks = _apart(_peaks, device)
    runs: dict[str, list[dict[str, Any]]] = {name: [] for name in entries}
    for _, (name, contestant) in product(range(rounds), entries.items()):
        try:
            runs[name].append(_apart(_measure, contestant, race))
        except ConfigError as refusal:
            print(f"{name}: {refusal}", file=sys.stderr)
    rows = {name: _median(each) for name, each in runs.items() if each}
    fastest_peer = max((rows[name]["tokens_per_second"] for name in PEERS if name in rows), default=None)
    for name, row in rows.items():
        row["against_transformers"] = row["tokens_per_second"] / rows["transformers pipeline"]["tokens_per_second"]
        if fastest_peer:
            row["against_fastest_peer"] = row["tokens_per_second"] / fastest_peer
        if "giga_operations" in row:
            numbers = "int8" if "int8" in name or name in PEERS else "float"
            row["share_of_peak"] = row["giga_operations"] / peaks[numbers]
    return {"device": device, "notes": len(race.texts), "peak_giga_operations": peaks, **rows}


def line_up(race: Race, peers_in: Path | None, earlier: Path | None) -> dict[str, Contestant]:
    """`peers_in` is a folder for the peers' converted models."""
    wanted = _apart(encoders.float_tags, race)
    entries: dict[str, Contestant] = {"transformers pipeline": contestants.transformers_pipeline}
    if peers_in:
        for name, kind in PEERS.items():
            tuned = _apart(encoders.tune, race, kind, peers_in)
            entries[name] = partial(encoders.peer_encoder, tuned=tuned, wanted=wanted)
    for backend in _ON_CPU if resolve_device(race.device) == "cpu" else _ON_GPU:
        entries[f"encoder, {backend}"] = partial(encoders.our_encoder, backend=backend, wanted=wanted)
    entries["whole pipeline"] = contestants.whole_pipeline
    if earlier:
        entries["whole pipeline, earlier"] = partial(contestants.earlier_pipeline, checkout=earlier)
    return entries | {"whole pipeline, half copied": contestants.with_half_copied}


def on_kafka(race: Race, samples: int) -> dict[str, Any]:
    from benchmarks.end_to_end import latency, throughput
    from benchmarks.rig import Setup
    from deploy.kafka.cluster import Cluster

    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch) / "kafka") as cluster:
        notes, setup = Path(scratch) / "notes.jsonl", Setup(cluster.address(), race.bundle, None)
        rows = ({"note_id": str(index), "text": text} for index, text in enumerate(race.texts))
        notes.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return {"worker on Kafka": throughput(notes, setup, workers=1), "latency": latency(notes, setup, samples)}


def _apart(function: Callable[..., Any], *arguments: object) -> Any:
    """In a new process, so that its peak memory and its threads are its own."""
    to_stderr = partial(os.dup2, 2, 1)  # the peers' tools print their progress
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=to_stderr) as process:
        return process.submit(function, *arguments).result()


def _peaks(device: str) -> dict[str, float]:
    from benchmarks.peak import matrix_peaks

    return matrix_peaks(device)


def _median(runs: list[dict[str, Any]]) -> dict[str, Any]:
    runs = sorted(runs, key=lambda run: run["tokens_per_second"])
    return runs[len(runs) // 2] | {"rounds": [round(run["tokens_per_second"]) for run in runs]}


def _measure(contestant: Contestant, race: Race) -> dict[str, Any]:
    timing = contestant(race)
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {
        "tokens": timing.tokens,
        "tokens_per_second": timing.tokens / timing.seconds,
        "notes_per_second": len(race.texts) / timing.seconds,
        "peak_megabytes": max(int(kilobytes), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024,
        **timing.details,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("notes", type=Path, help="a JSON Lines file of notes")
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--characters", type=int, default=400_000, help="the size of the sample of notes")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--peers", action="store_true", help="also time other CPU engines: pip install '.[peers]'")
    parser.add_argument("--against", type=Path, help="also time the whole pipeline of this checkout of another commit")
    parser.add_argument("--kafka", action="store_true", help="also time a worker on real Kafka")
    parser.add_argument("--samples", type=int, default=200, help="for each latency")
    given = parser.parse_args()
    race = Race(sample_texts(given.notes, given.characters), given.bundle, given.device)
    with tempfile.TemporaryDirectory() as scratch:
        figures = race_all(race, line_up(race, Path(scratch) if given.peers else None, given.against), given.rounds)
    print(json.dumps(figures | (on_kafka(race, given.samples) if given.kafka else {}), indent=2))


if __name__ == "__main__":
    main()
