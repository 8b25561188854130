"""What the speed benchmark times. Each runs in a process of its own, and start-up is left out of every time."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.feeds import half_copied
from notesieve.batches import batches
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.events import result_events
from notesieve.consumer.ner.backends.cores import usable_cores
from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.consumer.pipeline import Pipeline
from notesieve.shared.events import Note


@dataclass(frozen=True)
class Race:
    texts: Sequence[str]
    bundle: Path | None
    device: str


@dataclass(frozen=True)
class Timing:
    seconds: float
    tokens: int
    details: dict[str, Any] = field(default_factory=dict)


def transformers_pipeline(race: Race) -> Timing:
    """The best of note by note and batched, chosen on a part of the notes."""
    import torch
    from transformers import pipeline

    model, device = Bundle.open(race.bundle).model, resolve_device(race.device)
    torch.set_num_threads(usable_cores())
    dtype = torch.float32 if device == "cpu" else torch.float16
    options: dict[str, Any] = {"aggregation_strategy": "first", "stride": 48, "device": device, "dtype": dtype}
    tagger = pipeline("token-classification", str(model.folder), **options)
    texts = list(race.texts)
    tagger(texts[0][:500])
    part = texts[: max(len(texts) // 5, 2)]
    batch_size = min((1, 8 if device == "cpu" else 64), key=lambda size: timed(tagger, part, batch_size=size))
    tokens = sum(len(encoding) for encoding in model.tokenizer.encode_batch(texts, add_special_tokens=False))
    return Timing(timed(tagger, texts, batch_size=batch_size), tokens, {"batch_size": batch_size})


def whole_pipeline(race: Race) -> Timing:
    return _serve(Pipeline.load(race.bundle, device=race.device, cache_megabytes=0), race.texts)


def with_half_copied(race: Race) -> Timing:
    texts, share = half_copied(race.texts)
    timing = _serve(Pipeline.load(race.bundle, device=race.device), texts)
    return Timing(timing.seconds, timing.tokens, timing.details | {"copied_share": share})


def earlier_pipeline(race: Race, checkout: Path) -> Timing:
    """`whole_pipeline` of another commit, with the bundle that it ships."""
    program = (
        "import json, sys; from benchmarks.contestants import Race, whole_pipeline;"
        "print(json.dumps(vars(whole_pipeline(Race(**json.load(sys.stdin))))))"
    )
    given = json.dumps({"texts": race.texts, "bundle": None, "device": race.device})
    return Timing(
        **json.loads(subprocess.check_output([sys.executable, "-c", program], input=given.encode(), cwd=checkout))
    )


def _serve(pipeline: Pipeline, texts: Sequence[str]) -> Timing:
    """From notes to the bytes of their events."""
    notes = [Note(note_id=str(index), text=text) for index, text in enumerate(texts)]
    stages: dict[str, float] = {}
    tokens = hits = misses = 0
    started = time.perf_counter()
    for batch in batches(notes):
        processed = pipeline.process(batch)
        serialising = time.perf_counter()
        for result in processed.results:
            tokens += result.tokens
            for event in result_events(result, bundle=pipeline.bundle.id, backend=pipeline.backend, timestamp_ms=0):
                event.model_dump_json()
        for stage, seconds in {**processed.seconds, "events": time.perf_counter() - serialising}.items():
            stages[stage] = stages.get(stage, 0) + seconds
        hits, misses = hits + processed.cache_hits, misses + processed.cache_misses
    details = {"backend": pipeline.backend, "seconds_by_stage": stages, "cache_hit_rate": hits / (hits + misses)}
    return Timing(time.perf_counter() - started, tokens, details)


def timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started
