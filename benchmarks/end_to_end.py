"""The worker on real Kafka: `python -m benchmarks.end_to_end NOTES.jsonl`. Prints JSON, and fails if a check does.

The segment cache is off throughout, so repeated text is not mistaken for speed.
"""

import argparse
import itertools
import json
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.rig import Rig, Setup, open_rig
from benchmarks.worker_process import total
from deploy.kafka.cluster import Cluster

LATENCY_CHARACTERS = 2000
LOAD = 0.7
_IDLE_GAP_SECONDS = 0.05


def throughput(notes: Path, setup: Setup, workers: int = 2) -> dict[str, Any]:
    """The notes through `produce` and the workers, checked against `extract`. Start-up is left out of every time."""
    with open_rig(setup, workers) as rig:
        expected, extract_cpu = _extract(rig, notes)
        cpu_before = rig.cpu_seconds()
        rig.command("produce", str(notes))
        rig.await_events(len(expected))
        finished, worker_cpu = time.time(), rig.cpu_seconds() - cpu_before
        inputs = rig.records(rig.settings.notes_topic)
        seconds = finished - min(record.timestamp()[1] for record in inputs) / 1000
        expositions = rig.metrics_at(len(inputs))
        published = [json.loads(record.value() or b"") for record in rig.records(*rig.result_topics)]
        entities = Counter((entity["label"], event["verdict"]) for event in published for entity in event["entities"])
        doubt = sum(1 - entity["probability"] for event in published for entity in event["entities"])
        return {
            "notes": len(inputs),
            "workers": workers,
            "notes_by_worker": [total(text, "notesieve_notes_total") for text in expositions],
            "entities": entities.total(),
            "notes_per_second": len(inputs) / seconds,
            "tokens_per_second": total(expositions, "notesieve_tokens_total") / seconds,
            "peak_megabytes": [rig.megabytes(worker)[1] for worker in rig.workers],
            "worker_cpu_seconds": worker_cpu,
            "extract_cpu_seconds": extract_cpu,
            "speed_against_extract": extract_cpu / worker_cpu,
            "checks": {
                "exactly_once": _places(published) == _places(expected) and not rig.records(rig.settings.dead_topic),
                "same_as_extract": _contents(published) == _contents(expected),
                "metrics_add_up": total(expositions, "notesieve_notes_total") == len(inputs)
                and total(expositions, "notesieve_entities_total") == entities.total()
                and abs(total(expositions, "notesieve_expected_false_positives_total") - doubt) < 1e-3
                and all(
                    total(expositions, "notesieve_entities_total", label=label, verdict=verdict) == number
                    for (label, verdict), number in entities.items()
                ),
            },
        }


def memory(notes: Path, setup: Setup, times: int = 10) -> dict[str, Any]:
    """One worker's memory after the notes, and after it has had them `times` times."""
    rounds = []
    with open_rig(setup, workers=1) as rig:
        for _ in range(times):
            rig.command("produce", str(notes))
            sent = len(rig.records(rig.settings.notes_topic))
            rig.metrics_at(sent)
            resident, peak = rig.megabytes(rig.workers[0])
            rounds.append({"notes": sent, "resident_megabytes": resident, "peak_megabytes": peak})
    return {"first": rounds[0], "last": rounds[-1]}


def latency(notes: Path, setup: Setup, samples: int = 200) -> dict[str, Any]:
    """From `produce` until a `read_committed` subscriber has both events, for one worker and notes of one length.

    Under load the arrivals are random, at 70% of the rate at which the worker clears a backlog of the same notes.
    """
    with notes.open(encoding="utf-8-sig") as lines:
        text = " ".join(json.loads(line).get("text", "") for line in lines if line.strip())
    starts = range(0, len(text) - LATENCY_CHARACTERS + 1, LATENCY_CHARACTERS)
    if not starts:
        raise ValueError(f"the notes hold fewer than {LATENCY_CHARACTERS} characters")
    texts = itertools.cycle(text[start : start + LATENCY_CHARACTERS] for start in starts)
    gaps = random.Random(0)
    with open_rig(setup, workers=1) as rig:
        capacity = samples / max(rig.round_trips(texts, [0.0] * samples))
        idle = [rig.round_trips(texts, [_IDLE_GAP_SECONDS])[0] for _ in range(samples)]
        loaded = rig.round_trips(texts, [gaps.expovariate(LOAD * capacity) for _ in range(samples)])
    return {
        "samples": samples,
        "notes_per_second": capacity,
        "idle": _percentiles(idle),
        "loaded": _percentiles(loaded),
    }


def _percentiles(seconds: Sequence[float]) -> dict[str, float]:
    return {f"p{rank}_ms": float(np.percentile(seconds, rank)) * 1000 for rank in (50, 99)}


def _extract(rig: Rig, notes: Path) -> tuple[list[dict[str, Any]], float]:
    """Its events, and its CPU time less that of a run on one word."""
    tiny = rig.folder / "tiny.jsonl"
    tiny.write_text(json.dumps({"note_id": "tiny", "text": "Stable."}))
    start = _children_cpu()
    rig.command("extract", str(tiny))
    middle = _children_cpu()
    events = [json.loads(line) for line in rig.command("extract", str(notes)).splitlines()]
    return events, (_children_cpu() - middle) - (middle - start)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _place(event: dict[str, Any]) -> str:
    return json.dumps([event[field] for field in ("source", "note_id", "verdict", "part")])


def _places(events: Iterable[dict[str, Any]]) -> Counter[str]:
    return Counter(map(_place, events))


def _contents(events: Iterable[dict[str, Any]]) -> list[str]:
    """Without ids, which rest on the revision, and so on the clock where a note has none."""
    return sorted(
        _place(event) + json.dumps([entity | {"id": None} for entity in event["entities"]]) for event in events
    )


def main() -> None:
    measures = ("throughput", "memory", "latency")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.end_to_end", description=__doc__)
    parser.add_argument("notes", type=Path, help="a JSON Lines file of notes")
    parser.add_argument("--only", choices=measures, action="append")
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--bootstrap-servers", help="default: start a broker on loopback")
    parser.add_argument("--workers", type=int, default=2, help="for throughput")
    parser.add_argument("--threads", type=int, help="for each worker; default: the cores, shared out")
    parser.add_argument("--times", type=int, default=10, help="how often the memory run sends the notes")
    parser.add_argument("--samples", type=int, default=200, help="for each latency")
    given = parser.parse_args()
    with ExitStack() as stack:
        address = given.bootstrap_servers
        if not address:
            address = stack.enter_context(Cluster(Path(stack.enter_context(tempfile.TemporaryDirectory())))).address()
        setup = Setup(address, given.bundle, given.threads)
        runs = zip(measures, (throughput, memory, latency), (given.workers, given.times, given.samples), strict=True)
        report = {name: run(given.notes, setup, size) for name, run, size in runs if name in (given.only or measures)}
    print(json.dumps(report, indent=2))
    sys.exit(not all(report.get("throughput", {}).get("checks", {}).values()))


if __name__ == "__main__":
    main()
