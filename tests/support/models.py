"""Real models and labelled notes for the tests of NER, training and fitting."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INVENTED_NOTES = ROOT / "recipes" / "default" / "notes.jsonl"


def hub_model(name):
    """The model's folder. With no network the test skips, except in CI."""
    from notesieve.consumer.ner.model import locate
    from notesieve.shared.errors import BundleError

    try:
        return locate(name)
    except BundleError:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"{name} could not be downloaded from the Hugging Face hub")


def tiny_tagger(folder, tokenizer, config_class, tags, **config):
    """A small random model with a real architecture and a real tokenizer."""
    import torch
    from transformers import AutoModelForTokenClassification

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    settings = config_class(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        id2label=dict(enumerate(tags)),
        **sizes | {"initializer_range": 0.2} | config,
    )
    AutoModelForTokenClassification.from_config(settings).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def write_notes(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session")
def invented_rows():
    return [json.loads(line) for line in INVENTED_NOTES.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def tokenizers(pipeline, invented_rows):
    """WordPiece, byte-level BPE and SentencePiece-style Unigram, the last two trained here."""
    from transformers import AutoTokenizer, RobertaTokenizer, XLMRobertaTokenizer

    texts = [row["text"] for row in invented_rows[::4]]
    return {
        "wordpiece": AutoTokenizer.from_pretrained(pipeline.bundle.model.folder),
        "bpe": RobertaTokenizer().train_new_from_iterator(texts, 2000, show_progress=False),
        "unigram": XLMRobertaTokenizer().train_new_from_iterator(texts, 2000, show_progress=False),
    }
