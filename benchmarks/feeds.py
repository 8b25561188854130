"""The notes that the speed benchmark reads."""

import json
import random
from collections.abc import Sequence
from pathlib import Path


def sample_texts(path: Path, characters: int) -> list[str]:
    """Whole notes, drawn with a fixed seed until they hold about this many characters."""
    with path.open(encoding="utf-8-sig") as lines:
        texts = [json.loads(line)["text"] for line in lines if line.strip()]
    random.Random(0).shuffle(texts)
    sample: list[str] = []
    while texts and characters > 0:
        sample.append(texts.pop())
        characters -= len(sample[-1])
    return sample


def half_copied(texts: Sequence[str]) -> tuple[list[str], float]:
    """Pastes passages of earlier notes into the middle of each note, until as much text is copied as is new.

    Passages start and end at a full stop, wherever segments may be cut. Also gives the share that is copied.
    """
    rng, feed = random.Random(0), list(texts[:1])
    new, copied = len(texts[0]), 0
    for index, text in enumerate(texts[1:], start=1):
        new += len(text)
        passages = []
        while copied < new:
            earlier = rng.choice(texts[:index])
            start = _sentence_after(earlier, rng.randrange(len(earlier) // 4 + 1))
            passages.append(earlier[start : _sentence_after(earlier, start + new - copied)] or earlier)
            copied += len(passages[-1]) or 1
        middle = _sentence_after(text, len(text) // 2)
        feed.append(" ".join([text[:middle], *passages, text[middle:]]))
    return feed, copied / (new + copied)


def _sentence_after(text: str, at: int) -> int:
    stop = text.find(". ", at)
    return len(text) if stop < 0 else stop + 2
