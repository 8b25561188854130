"""The lexical prior: how the NER's training notes labelled a string, its words, and the words at its edges,
and whether the string is a known name.

It holds counts under 64-bit hashes, and only for strings found in several notes. A short string can be guessed from
its hash, so a lexicon made from patients' notes is still sensitive.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.noise.span_features import neighbour_words, span_words
from notesieve.consumer.noise.surroundings import Columns

Keys = NDArray[np.uint64]

# What an occurrence of a string can be to a mention: all of it, or within it, or its start, or its end.
# A string that "names" a type is on a list of such names, whether or not the notes hold it.
Role = Literal["is", "inside", "opens", "closes", "names"]
ANY_TYPE = ""


def string_keys(strings: Iterable[str]) -> Keys:
    """Case and spacing are ignored. The count under such a key is that of all the string's occurrences."""
    return _keys(map(_digest, strings))


def _digest(text: str) -> bytes:
    return hashlib.blake2b("".join(text.lower().split()).encode(), digest_size=8).digest()


def _keys(digests: Iterable[bytes]) -> Keys:
    return np.frombuffer(b"".join(digests), dtype="<u8")


def role_salts(role: Role, labels: Iterable[str]) -> Keys:
    """XOR-ed into a string's key, this gives the key of its count in that role."""
    return _salts(role, tuple(labels))


@cache
def _salts(role: Role, labels: tuple[str, ...]) -> Keys:
    return _keys(_digest(f"{role}\0{label.encode().hex()}") for label in labels)


@dataclass(frozen=True)
class History:
    """Holds what training knew of one string."""

    seen: int
    inside: int  # the times that it was a mention, or part of one
    as_type: Mapping[str, int]  # the times that it was a whole mention
    known_as: Sequence[str]


@dataclass(frozen=True)
class Lexicon:
    keys: Keys  # sorted, and not empty
    counts: NDArray[np.uint32]

    @classmethod
    def read(cls, path: Path) -> "Lexicon":
        return cls(**load_file(path))

    def write(self, path: Path) -> None:
        save_file(vars(self), path)

    def count(self, keys: Keys) -> Floats:
        order = keys.argsort(axis=None)  # a search in order stays in the processor's cache
        at = np.empty(keys.shape, np.intp)
        at.flat[order] = np.minimum(self.keys.searchsorted(keys.flat[order]), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.counts[at], 0).astype(np.float64)

    def history(self, string: str, labels: Sequence[str]) -> History:
        key = string_keys([string])
        salts = np.stack([role_salts("inside", labels), role_salts("is", labels), role_salts("names", labels)])
        inside, whole, names = self.count(key ^ salts).astype(int).tolist()
        as_type = {label: count for label, count in zip(labels, whole, strict=True) if count}
        return History(int(self.count(key)[0]), sum(inside), as_type, list(compress(labels, names)))

    def features(self, prediction: Prediction, labels: Sequence[str]) -> Columns:
        """A share is smoothed towards one half, which is what a string that was never seen gets."""
        tokens, spans = prediction.chunk.tokens, prediction.spans
        any_type = [ANY_TYPE] * len(labels)
        words, _, bounds = span_words(tokens, spans)
        first, last = spans.first, words[bounds[1:] - 1]
        second = words[np.minimum(bounds[:-1] + 1, bounds[1:] - 1)]
        last_but_one = words[np.maximum(bounds[1:] - 2, bounds[:-1])]
        before, after = neighbour_words(tokens, spans)
        has_before, has_after = before != first, after != first
        digest = cache(_digest)  # for this batch alone, in which most words come many times
        segments = [prediction.chunk.segments[index] for index in spans.segment.tolist()]

        def keys_of(first: Ints, last: Ints) -> Keys:
            places = zip(segments, tokens.word_start[first].tolist(), tokens.word_end[last].tolist(), strict=True)
            return _keys([digest(segment[start:end]) for segment, start, end in places])

        def in_role(keys: Keys, role: Role, types: Sequence[str] = labels) -> Floats:
            return self.count(keys ^ role_salts(role, types)[spans.label])

        def share(keys: Keys, role: Role, types: Sequence[str] = labels) -> Floats:
            return (in_role(keys, role, types) + 0.25) / (self.count(keys) + 0.5)

        phrase = _keys(map(digest, prediction.strings))
        first_word, last_word = keys_of(first, first), keys_of(last, last)
        as_type, is_name = share(phrase, "is"), in_role(phrase, "names")
        with_before, with_after = keys_of(before, last), keys_of(first, after)
        longer = has_before * in_role(with_before, "names"), has_after * in_role(with_after, "names")
        shorter = in_role(keys_of(second, last), "names"), in_role(keys_of(first, last_but_one), "names")
        return {
            "Lexicon_known_name": is_name,
            "Lexicon_known_name_of_other_type": in_role(phrase, "names", any_type) - is_name,
            "Lexicon_known_name_with_another_word": np.maximum(*longer),
            "Lexicon_known_name_less_a_word": np.maximum(*shorter) * (first != last),
            "Lexicon_phrase_count": self.count(phrase),
            "Lexicon_phrase_as_type_share": as_type,
            "Lexicon_phrase_as_other_type_share": share(phrase, "is", any_type) - as_type,
            "Lexicon_first_word_count": self.count(first_word),
            "Lexicon_first_word_opens_share": share(first_word, "opens"),
            "Lexicon_first_word_inside_share": share(first_word, "inside"),
            "Lexicon_first_pair_inside_share": share(keys_of(first, second), "inside"),
            "Lexicon_last_word_count": self.count(last_word),
            "Lexicon_last_word_closes_share": share(last_word, "closes"),
            "Lexicon_last_word_inside_share": share(last_word, "inside"),
            "Lexicon_word_before_inside_share": has_before * share(keys_of(before, before), "inside"),
            "Lexicon_word_after_inside_share": has_after * share(keys_of(after, after), "inside"),
            "Lexicon_pair_before_inside_share": has_before * share(keys_of(before, first), "inside"),
            "Lexicon_pair_after_inside_share": has_after * share(keys_of(last, after), "inside"),
        }
