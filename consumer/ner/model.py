"""Opens a Hugging Face token-classification model: all of it but the weights, which are a back end's business."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from notesieve.consumer.ner.tags import TagSet
from notesieve.consumer.ner.windows import Framing
from notesieve.shared.errors import BundleError

# The key in config.json under which `notesieve train` records how a model was trained.
TRAINING_KEY = "notesieve"

# Serving needs these of a model's folder, and never fetches or reads pickled weights or Python files.
MODEL_FILES = ("*.json", "*.safetensors", "vocab.txt", "merges.txt", "*.model")
WEIGHT_FILES = "model*.safetensors"

_WINDOW_WIDTH = 144


@dataclass(frozen=True)
class NerModel:
    folder: Path
    config: dict[str, Any]
    tokenizer: Tokenizer
    framing: Framing
    tags: TagSet

    @classmethod
    def open(cls, folder: Path) -> "NerModel":
        config = read_config(folder)
        if not any(folder.glob(WEIGHT_FILES)):
            raise BundleError(f"{folder} has no model.safetensors; pickled weights are not read, so convert them")
        names = config.get("id2label", {})
        tags = TagSet.of([names[index] for index in sorted(names, key=int)])
        tokenizer = open_tokenizer(folder, config)
        return cls(folder, config, tokenizer, framing_of(tokenizer, config), tags)

    @property
    def labels_every_piece(self) -> bool:
        """If not, only a word's first piece was trained, and the other pieces' probabilities mean nothing."""
        return bool(self.config.get(TRAINING_KEY, {}).get("labels_every_piece", False))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that changes the model's output."""
        files = [self.folder / "config.json", *sorted(self.folder.glob(WEIGHT_FILES))]
        files += [path for name in ("tokenizer.json", "vocab.txt") if (path := self.folder / name).exists()]
        return hashlib.sha256("".join(map(file_sha256, files)).encode()).hexdigest()


def read_config(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise BundleError(f"{folder} has no readable config.json, so it is not a Hugging Face model") from error


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def locate(name_or_folder: str, revision: str | None = None, files: Sequence[str] = MODEL_FILES) -> Path:
    """A model's folder. A hub model is downloaded, unless it is pinned to a revision that is already on disk."""
    if Path(name_or_folder).is_dir():
        return Path(name_or_folder)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        if revision and isinstance(
            weights := try_to_load_from_cache(name_or_folder, "model.safetensors", revision=revision), str
        ):
            return Path(weights).parent
        return Path(
            snapshot_download(name_or_folder, revision=revision, allow_patterns=[*files], ignore_patterns=["*/*"])
        )
    except Exception as error:  # the hub's client raises many unrelated types
        raise BundleError(
            f"{name_or_folder!r} is not a folder, and could not be fetched from the hub ({type(error).__name__})"
        ) from error


def open_tokenizer(folder: Path, config: dict[str, Any]) -> Tokenizer:
    try:
        if TRAINING_KEY in config:  # our own tokenizer.json is complete, which spares the slow import below
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        else:
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    except Exception as error:  # the Rust library raises a bare Exception
        raise BundleError(f"{folder} has no usable fast tokenizer ({type(error).__name__})") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a note is text
    return tokenizer


def framing_of(tokenizer: Tokenizer, config: dict[str, Any]) -> Framing:
    probe = tokenizer.encode("a")
    text = [position for position, sequence in enumerate(probe.sequence_ids) if sequence is not None]
    prefix, suffix = probe.ids[: text[0]], probe.ids[text[-1] + 1 :]
    # RoBERTa counts positions from 2.
    room = config.get("max_position_embeddings", 512) - len(prefix) - len(suffix) - 2
    word_shapes, word_starts = (bool(config.get(TRAINING_KEY, {}).get(key)) for key in ("word_shapes", "word_starts"))
    return Framing(tuple(prefix), tuple(suffix), min(_WINDOW_WIDTH, room), word_shapes, word_starts)
