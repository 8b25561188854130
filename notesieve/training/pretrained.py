"""A pre-trained encoder, to be trained further."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, normalizers
from transformers import AutoConfig, AutoTokenizer

from notesieve.consumer.ner.model import TRAINING_KEY, open_tokenizer
from notesieve.consumer.ner.networks.loading import silence_transformers
from notesieve.shared.errors import ConfigError
from notesieve.training.conversion import converted, fetch


@dataclass(frozen=True)
class Pretrained:
    name: str
    folder: Path
    tokenizer: Tokenizer

    @classmethod
    def open(cls, name_or_folder: str) -> "Pretrained":
        folder = converted(fetch(name_or_folder))
        tokenizer = open_tokenizer(folder, {})
        if isinstance(tokenizer.normalizer, normalizers.BertNormalizer):
            # Text from PDF has ligatures, and BERT's vocabulary makes an unknown word of "eﬀusion".
            tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), tokenizer.normalizer])
        return cls(name_or_folder, folder, tokenizer)

    def load(self, auto_class: Any, **settings: Any) -> tuple[Any, set[str]]:
        """Returns the network, and the names of the weights that it had to start afresh."""
        silence_transformers()
        try:
            config = AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            vars(config).pop(TRAINING_KEY, None)
            # Drawing attention's dropout mask is slow on a CPU, and it gains little.
            config.update({"attention_probs_dropout_prob": 0.0, **settings})
            network, report = auto_class.from_pretrained(
                self.folder,
                config=config,
                dtype=torch.float32,
                use_safetensors=True,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
                attn_implementation="eager",  # on windows this short, its backward pass beats the fused one's
            )
        except (OSError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise ConfigError(f"{self.name} is not an encoder that can be tuned: {reason}") from error
        return network, set(report["missing_keys"])

    def transformers_tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
