"""What the speed benchmark times. Each runs in a process of its own, and start-up is left out of every time."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.feeds import half_copied
from notesieve.batches import batches
from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.arrays import Floats
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.events import result_events
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend
from notesieve.consumer.ner.backends.cores import usable_cores
from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.consumer.ner.segments import split
from notesieve.consumer.ner.tokens import tokenize
from notesieve.consumer.ner.windows import Windows, frame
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
    batch_size = min((1, 8 if device == "cpu" else 64), key=lambda size: _timed(tagger, part, batch_size=size))
    tokens = sum(len(encoding) for encoding in model.tokenizer.encode_batch(texts, add_special_tokens=False))
    return Timing(_timed(tagger, texts, batch_size=batch_size), tokens, {"batch_size": batch_size})


def bare_encoder(race: Race, backend: str) -> Timing:
    bundle = Bundle.open(race.bundle)
    chosen = choose_backend(bundle.model, Runtime(race.device, backend), bundle.probe)
    tokens = tokenize(bundle.model.tokenizer, [text[start:end] for text in race.texts for start, end in split(text)])
    windows, _ = frame(tokens, bundle.model.framing)
    seconds = _timed(chosen.logits, windows)
    config = bundle.model.config
    width, layers = config.get("hidden_size") or config["dim"], config.get("num_hidden_layers") or config["n_layers"]
    weights = layers * width * (4 * width + 2 * (config.get("intermediate_size") or config["hidden_dim"]))
    return Timing(seconds, len(tokens.ids), {"giga_operations": 2 * weights * len(windows.ids) / seconds / 1e9})


def whole_pipeline(race: Race) -> Timing:
    return _serve(Pipeline.load(race.bundle, device=race.device, cache_megabytes=0), race.texts)


def with_half_copied(race: Race) -> Timing:
    texts, share = half_copied(race.texts)
    timing = _serve(Pipeline.load(race.bundle, device=race.device), texts)
    return Timing(timing.seconds, timing.tokens, timing.details | {"copied_share": share})


def host_ceiling(race: Race) -> Timing:
    """Everything but the encoder, whose recorded logits are replayed, held to one core."""
    bundle = Bundle.open(race.bundle)
    replay = _Replay(choose_backend(bundle.model, Runtime(race.device), bundle.probe))
    pipeline = Pipeline(bundle, replay, Annotators.load(), cache_megabytes=0, strong_paths=False)
    _serve(pipeline, race.texts)
    core = min(os.sched_getaffinity(0))
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), {core})
    return sorted((_serve(pipeline, race.texts) for _ in range(5)), key=lambda timing: timing.seconds)[2]


class _Replay:
    name = "replay"

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._recorded: dict[bytes, Floats] = {}

    def logits(self, windows: Windows) -> Floats:
        key = np.asarray(windows.ids).tobytes()
        if key not in self._recorded:
            self._recorded[key] = self._backend.logits(windows)
        return self._recorded[key]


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


def _timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started
