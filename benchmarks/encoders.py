"""Times encoders alone, ours and the peers', on the same weights and windows, and with a stream for each core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.contestants import Race, Timing, timed
from benchmarks.peers import Inputs, Peer, Read
from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend
from notesieve.consumer.ner.backends.cores import usable_cores
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.segments import split
from notesieve.consumer.ner.tokens import tokenize
from notesieve.consumer.ner.windows import Windows, batches, frame

_PEER_BATCH_TOKENS = (1, 256, 512, 1024, 2048)


class Tuned(NamedTuple):
    """A peer whose model lies converted in the folder, with the settings that were fastest for it."""

    kind: type[Peer]
    folder: Path
    variant: str
    batch_tokens: int


def float_tags(race: Race) -> Ints:
    """Gives each position's likeliest tag in float32, which the others are compared with."""
    bundle = Bundle.open(race.bundle)
    windows, _ = _windows(race, bundle.model)
    return np.asarray(choose_backend(bundle.model, Runtime("cpu", "torch"), bundle.probe).logits(windows).argmax(1))


def our_encoder(race: Race, backend: str, wanted: Ints) -> Timing:
    bundle = Bundle.open(race.bundle)
    chosen = choose_backend(bundle.model, Runtime(race.device, backend), bundle.probe)
    return _measured(chosen.logits, race, bundle.model, wanted)


def peer_encoder(race: Race, tuned: Tuned, wanted: Ints) -> Timing:
    model = Bundle.open(race.bundle).model
    read = tuned.kind(model, tuned.folder).open(tuned.variant, usable_cores())
    timing = _measured(_in_sorted_batches(read, tuned.batch_tokens), race, model, wanted)
    timing.details.update(variant=tuned.variant, batch_tokens=tuned.batch_tokens)
    return timing


def tune(race: Race, kind: type[Peer], folder: Path) -> Tuned:
    """A peer is calibrated and tuned on a third of the very windows that it is timed on."""
    model = Bundle.open(race.bundle).model
    windows, _ = _windows(race, model)
    part, _ = windows.take(np.arange(0, len(windows.lengths), 3))
    peer = kind(model, folder)
    peer.convert([_padded(part.take(rows)[0]) for rows in batches(part.lengths, 256)])
    readers = {variant: peer.open(variant, usable_cores()) for variant in peer.variants}

    def seconds(settings: tuple[str, int]) -> float:
        logits = _in_sorted_batches(readers[settings[0]], settings[1])
        return min(timed(logits, part) for _ in range(3))

    return Tuned(kind, folder, *min(product(peer.variants, _PEER_BATCH_TOKENS), key=seconds))


def _windows(race: Race, model: NerModel) -> tuple[Windows, Ints]:
    segments = [text[start:end] for text in race.texts for start, end in split(text)]
    return frame(tokenize(model.tokenizer, segments), model.framing)


def _measured(logits: Callable[[Windows], Floats], race: Race, model: NerModel, wanted: Ints) -> Timing:
    windows, positions = _windows(race, model)
    # This first pass is not timed, as some engines build kernels for each new shape.
    given, wanted = logits(windows).argmax(axis=1)[positions], wanted[positions]
    seconds, outside = timed(logits, windows), model.tags.columns.index(0)
    in_entities = (given != outside) | (wanted != outside)
    config = model.config
    width, layers = config.get("hidden_size") or config["dim"], config.get("num_hidden_layers") or config["n_layers"]
    weights = layers * width * (4 * width + 2 * (config.get("intermediate_size") or config["hidden_dim"]))
    details = {
        "giga_operations": 2 * weights * len(windows.ids) / seconds / 1e9,
        "entity_tokens_changed": float(np.mean(given[in_entities] != wanted[in_entities])),
    }
    return Timing(seconds, len(positions), details)


def _in_sorted_batches(read: Read, token_budget: int) -> Callable[[Windows], Floats]:
    streams = ThreadPoolExecutor(usable_cores())

    def read_batch(batch: Windows) -> Floats:
        inputs = _padded(batch)
        return np.asarray(read(inputs)[inputs["attention_mask"] == 1])

    def logits(windows: Windows) -> Floats:
        taken, positions = zip(*(windows.take(rows) for rows in batches(windows.lengths, token_budget)), strict=True)
        return np.concatenate(list(streams.map(read_batch, taken)))[np.concatenate(positions).argsort()]

    return logits


def _padded(batch: Windows) -> Inputs:
    values = {"input_ids": batch.ids, "attention_mask": np.ones_like(batch.ids), "token_type_ids": batch.types}
    return {name: batch.padded(each, 0) for name, each in values.items()}
