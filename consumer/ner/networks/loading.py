"""Reads a model's weights into a torch network."""

from typing import Any

import torch
from safetensors.torch import load_file
from transformers import AutoModelForTokenClassification
from transformers.utils import logging as transformers_logging

from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.networks.tagger import MODEL_TYPE, Tagger
from notesieve.shared.errors import BundleError


def load_network(model: NerModel, dtype: torch.dtype) -> Any:
    silence_transformers()
    try:
        if model.config.get("model_type") == MODEL_TYPE:
            network = Tagger(model.config).to(dtype)
            missing = network.load_state_dict(load_file(model.folder / "model.safetensors"), strict=False).missing_keys
        else:
            network, report = AutoModelForTokenClassification.from_pretrained(
                model.folder, dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
            missing = report["missing_keys"]
    except Exception as error:  # anything from a missing file to an unknown architecture
        raise BundleError(f"transformers could not load {model.folder}: {str(error).splitlines()[0]}") from error
    if missing:
        raise BundleError(f"{model.folder} lacks {len(missing)} of its weights, such as {min(missing)}")
    return network


def silence_transformers() -> None:
    """It would draw bars on stderr, and warn that a new head is untrained."""
    transformers_logging.disable_progress_bar()
    transformers_logging.set_verbosity_error()
