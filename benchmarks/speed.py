"""Speed, side by side on the same weights and notes: `python -m benchmarks.speed NOTES.jsonl`. Linux only.

Prints JSON. It needs no network, and no broker but the one that it starts for `--kafka`.
"""

import argparse
import json
import multiprocessing
import re
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import contestants
from benchmarks.contestants import Race, Timing
from benchmarks.feeds import sample_texts
from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.shared.errors import ConfigError


def race_all(race: Race) -> dict[str, Any]:
    device = resolve_device(race.device)
    backends = ("torch", "onnx", "onnx-int8") if device == "cpu" else ("torch", "torch-packed")
    entries: dict[str, Callable[[Race], Timing]] = {
        "transformers pipeline": contestants.transformers_pipeline,
        **{f"encoder, {name}": partial(contestants.bare_encoder, backend=name) for name in backends},
        "whole pipeline": contestants.whole_pipeline,
        "whole pipeline, half copied": contestants.with_half_copied,
        "all but the encoder, one core": contestants.host_ceiling,
    }
    peaks, rows = _apart(_peaks, device), {}
    for name, contestant in entries.items():
        print(name, file=sys.stderr)
        try:
            rows[name] = row = _apart(_measure, contestant, race)
        except ConfigError as refusal:
            rows[name] = {"refused": str(refusal)}
            continue
        row["against_transformers"] = row["tokens_per_second"] / rows["transformers pipeline"]["tokens_per_second"]
        if "giga_operations" in row:
            row["share_of_peak"] = row["giga_operations"] / peaks["int8" if name.endswith("int8") else "float"]
    return {"device": device, "notes": len(race.texts), "peak_giga_operations": peaks, **rows}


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
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _peaks(device: str) -> dict[str, float]:
    from benchmarks.peak import matrix_peaks

    return matrix_peaks(device)


def _measure(contestant: Callable[[Race], Timing], race: Race) -> dict[str, Any]:
    timing = contestant(race)
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {
        "tokens": timing.tokens,
        "tokens_per_second": timing.tokens / timing.seconds,
        "notes_per_second": len(race.texts) / timing.seconds,
        "peak_megabytes": int(kilobytes) / 1024,
        **timing.details,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("notes", type=Path, help="a JSON Lines file of notes")
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--characters", type=int, default=400_000, help="the size of the sample of notes")
    parser.add_argument("--kafka", action="store_true", help="also time a worker on real Kafka")
    parser.add_argument("--samples", type=int, default=200, help="for each latency")
    given = parser.parse_args()
    race = Race(sample_texts(given.notes, given.characters), given.bundle, given.device)
    print(json.dumps(race_all(race) | (on_kafka(race, given.samples) if given.kafka else {}), indent=2))


if __name__ == "__main__":
    main()
