"""Goes on from a trained model with a few notes, and keeps it from forgetting.

Two things do that. The model itself labels the types that the notes leave out, so they are not taught as nothing. And
the weights that are kept lie between the old ones and the tuned ones.
"""

import copy
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer

from notesieve.consumer.bundle import Bundle
from notesieve.consumer.bundle.manifest import NER_FOLDER
from notesieve.consumer.ner.model import TRAINING_KEY, NerModel
from notesieve.consumer.ner.networks.crf import Crf
from notesieve.consumer.ner.networks.heads import CrfHead
from notesieve.consumer.ner.networks.loading import load_network
from notesieve.consumer.ner.networks.tagger import Tagger
from notesieve.consumer.ner.tags import bio_tags
from notesieve.corpora.notes import AnnotatedNote
from notesieve.shared.errors import ConfigError
from notesieve.training.network import Untrained
from notesieve.training.validation import found_mentions

_DEFAULT_BUNDLE = "default"

_NEW_TAG_HANDICAP = 2.0  # a new tag starts as O does, less this on its logit, so the model at first answers as it did


@dataclass(frozen=True)
class Origin:
    """The model to go on from."""

    folder: Path  # the bundle's, or the model's
    model: NerModel
    records: Path  # the folder of its lexicon, its record of training notes and its definitions, where it has them

    @classmethod
    def open(cls, name: str) -> "Origin":
        """`name` is a bundle's folder, a model's folder, or the word for the default bundle."""
        folder = None if name == _DEFAULT_BUNDLE else Path(name)
        if folder and (folder / "config.json").is_file():
            return cls(folder, NerModel.open(folder), folder)
        bundle = Bundle.open(folder)
        return cls(bundle.folder, bundle.model, bundle.folder / NER_FOLDER)

    def lies_in(self, folder: Path) -> bool:
        return folder.resolve() in map(Path.resolve, (self.folder, self.model.folder))


def continued_network(model: NerModel, labels: Collection[str]) -> Untrained:
    """Loads the model's network, and adds tags for those of `labels` that it lacks."""
    names, tags = model.config["id2label"], bio_tags(sorted({*model.tags.labels, *labels}))
    old_tags = [names[index] for index in sorted(names, key=int)]
    if odd := [tag for tag in old_tags if tag not in tags]:
        raise ConfigError(f"--from needs a model with BIO tags, and this one has {odd[0]!r}")
    network = load_network(model, torch.float32)
    config: dict[str, Any] = {TRAINING_KEY: {}, **model.config, "id2label": dict(enumerate(tags))}
    columns = torch.tensor([tags.index(tag) for tag in old_tags])
    encoders: list[Any] = list(network.encoders) if isinstance(network, Tagger) else [network.base_model]
    for encoder in encoders:
        # A few notes teach as much with the vocabulary fixed, and each step then has far fewer weights to move.
        encoder.get_input_embeddings().requires_grad_(False)
    if isinstance(network, Tagger):
        _retag(network.head, columns, len(tags))
        return Untrained(network, config, model.tokenizer, [] if isinstance(network.head, CrfHead) else encoders)
    _retag(network, columns, len(tags))
    config["label2id"] = {tag: index for index, tag in enumerate(tags)}
    tokenizer = AutoTokenizer.from_pretrained(model.folder, trust_remote_code=False)
    return Untrained(network, config, model.tokenizer, encoders, tokenizer)


@torch.no_grad()
def _retag(head: Any, columns: torch.Tensor, tag_count: int) -> None:
    """Moves each of the head's tags to its place in `columns`, and fills the other places with new tags."""
    old, outside = head.classifier, int(columns.argmin())
    head.classifier = new = torch.nn.Linear(old.in_features, tag_count)
    new.weight[:], new.bias[:] = old.weight[outside], old.bias[outside] - _NEW_TAG_HANDICAP
    new.weight[columns], new.bias[columns] = old.weight, old.bias
    if isinstance(head, CrfHead):
        transitions, head.crf = head.crf.transitions, Crf(tag_count)
        head.crf.transitions[columns[:, None], columns] = transitions


def completed(
    notes: Sequence[AnnotatedNote], labelled: Collection[str], network: torch.nn.Module, model: NerModel
) -> list[AnnotatedNote]:
    """Adds what the network finds of the types that are not `labelled`, wherever no mention stands."""
    whole = []
    for note, found in zip(notes, found_mentions(network, model, notes), strict=True):
        taken = {at for each in note.mentions for at in range(each.start, each.end)}
        added = [each for each in found if each.label not in labelled and taken.isdisjoint(range(each.start, each.end))]
        whole.append(replace(note, mentions=tuple(sorted([*note.mentions, *added]))))
    return whole


@torch.no_grad()
def blended(tuned: torch.nn.Module, old: torch.nn.Module, old_share: float) -> torch.nn.Module:
    """Returns a network whose weights lie `old_share` of the way from the tuned ones back to the old."""
    blend = copy.deepcopy(old)
    for weight, tuned_weight in zip(blend.parameters(), tuned.parameters(), strict=True):
        weight.lerp_(tuned_weight, 1 - old_share)
    return blend
