"""Records which notes a model or a tree has seen, by hash. It does too well on those to be judged by them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from notesieve.consumer.arrays import Bools
from notesieve.consumer.noise.lexicon import Keys, string_keys

# A shorter note, such as "No known allergies.", is often written twice by chance, and could be guessed from its hash.
_SHORTEST = 100


def serialise_notes(texts: Sequence[str], earlier: Path | None = None) -> bytes:
    """The record holds these notes, and those of the `earlier` record if there is one."""
    keys = string_keys(text for text in texts if len(text) >= _SHORTEST)
    return save({"keys": np.union1d(keys, _recorded(earlier))})


def recorded_in(path: Path, texts: Sequence[str]) -> Bools:
    """All are false where there is no such file, as with a model that `notesieve train` didn't make."""
    return np.isin(string_keys(texts), _recorded(path))


def _recorded(path: Path | None) -> Keys:
    return load_file(path)["keys"] if path and path.exists() else string_keys([])
