"""Converts a model that is stored in an older form, so that serving reads only safetensors and a tokenizer.json."""

import atexit
import json
import re
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from transformers import CONFIG_MAPPING, AutoConfig, AutoTokenizer

from notesieve.consumer.ner.model import MODEL_FILES, WEIGHT_FILES, locate, read_config
from notesieve.consumer.ner.networks.loading import silence_transformers
from notesieve.shared.errors import BundleError

_PICKLED_FILES = "pytorch_model*.bin"
_OLD_NAME = re.compile(r"(?<=LayerNorm\.)(gamma|beta)$")
_NEW_NAMES = {"gamma": "weight", "beta": "bias"}


def fetch(name_or_folder: str) -> Path:
    """Returns the model's folder. Pickled weights are downloaded only where the hub has no others."""
    folder = locate(name_or_folder)
    if any(folder.glob(WEIGHT_FILES)):
        return folder
    return locate(name_or_folder, files=(*MODEL_FILES, _PICKLED_FILES))


def converted(folder: Path) -> Path:
    """Returns the folder itself if it can be served as it is, or else a copy that lasts until the program ends."""
    config = read_config(folder)
    if "model_type" in config and _has_current_weights(folder) and not _has_only_sentencepiece(folder):
        return folder
    weights = _read_weights(folder)
    copy = Path(tempfile.mkdtemp(prefix="notesieve-model-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    save_file(weights, copy / "model.safetensors", {"format": "pt"})
    # The oldest configurations don't name their architecture, but it begins the names of their weights.
    prefixes = {name.partition(".")[0] for name in weights}
    config.setdefault("model_type", min(prefixes.intersection(CONFIG_MAPPING.keys()), default="bert"))
    (copy / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")
    _read_tokenizer(folder, config).save_pretrained(copy)
    return copy


def _has_current_weights(folder: Path) -> bool:
    names: list[str] = []
    for path in folder.glob(WEIGHT_FILES):
        try:
            with safe_open(path, "pt") as file:
                names += file.keys()
        except (OSError, SafetensorError):
            raise BundleError(f"{path} is damaged, or can't be read") from None
    return bool(names) and not any(map(_OLD_NAME.search, names))


def _has_only_sentencepiece(folder: Path) -> bool:
    return any(folder.glob("*.model")) and not (folder / "tokenizer.json").exists()


def _read_weights(folder: Path) -> dict[str, torch.Tensor]:
    shards = [*map(load_file, folder.glob(WEIGHT_FILES))] or [*map(_unpickled, folder.glob(_PICKLED_FILES))]
    if not shards:
        raise BundleError(f"{folder} has neither model.safetensors nor pytorch_model.bin")
    return {
        _OLD_NAME.sub(lambda old: _NEW_NAMES[old[0]], name): weight
        for shard in shards
        for name, weight in shard.items()
    }


def _unpickled(path: Path) -> dict[str, torch.Tensor]:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        # A safetensors file can't hold the tied and transposed tensors that a pickle can.
        return {name: weight.clone(memory_format=torch.contiguous_format) for name, weight in stored.items()}
    except Exception:  # the unpickler raises many unrelated types, with advice to turn its guard off
        if zipfile.is_zipfile(path):
            raise BundleError(f"{path} is damaged, or holds more than weights") from None
        raise BundleError(
            f"{path} is damaged, or is in the format from before PyTorch 1.6, which this torch can't read safely. "
            "Use a safetensors copy of the model, or, if you trust the file, load and save it again with torch"
        ) from None


def _read_tokenizer(folder: Path, config: dict[str, Any]) -> Any:
    silence_transformers()
    try:
        return AutoTokenizer.from_pretrained(folder, config=AutoConfig.for_model(**config), trust_remote_code=False)
    except Exception as error:  # the Rust library raises a bare Exception
        raise BundleError(f"{folder} has no usable tokenizer ({type(error).__name__})") from error
