"""Calls the tokenizer, as seldom as its kind allows."""

import re
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from notesieve.consumer.arrays import Ints, bounds_of, ranges

_PUNCTUATION = r"!-/:-@\[-`{-~"
# A plain word, one mark, or whatever else stands before the next space; each with the white space before it.
_RUN = re.compile(rf"[ \t\n\r]*+(?:[A-Za-z0-9]++(?=[ \t\n\r{_PUNCTUATION}])|[{_PUNCTUATION}](?=[ -~\t\n\r])|[^ ]++|\Z)")


class Pieces(NamedTuple):
    """The tokens of S texts, without special tokens."""

    ids: Ints  # (tokens,)
    offsets: Ints  # (tokens, 2) in code points of the token's text
    bounds: Ints  # (S + 1,)


def pieces_of(tokenizer: Tokenizer, texts: Sequence[str]) -> Pieces:
    return _by_distinct_runs(tokenizer, texts) if _is_berts(tokenizer) else _encoded(tokenizer, texts)


def _is_berts(tokenizer: Tokenizer) -> bool:
    """Whether no token depends on what stands beyond a space or a mark, and a word that it knows is one token."""
    normalizer = tokenizer.normalizer
    steps: Any = normalizer if isinstance(normalizer, normalizers.Sequence) else [normalizer]
    return (
        all(isinstance(step, normalizers.BertNormalizer | normalizers.NFKC) for step in steps)
        and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        and isinstance(tokenizer.model, models.WordPiece)
        and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
    )


def _encoded(tokenizer: Tokenizer, texts: Sequence[str]) -> Pieces:
    encodings = tokenizer.encode_batch(list(texts), add_special_tokens=False)
    bounds = bounds_of([len(encoding) for encoding in encodings])
    total = int(bounds[-1])
    ids = np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int64, total)
    pairs = chain.from_iterable(encoding.offsets for encoding in encodings)
    return Pieces(ids, np.fromiter(chain.from_iterable(pairs), np.int64, 2 * total).reshape(total, 2), bounds)


def _by_distinct_runs(tokenizer: Tokenizer, texts: Sequence[str]) -> Pieces:
    """Most runs come many times in a batch. Each is tokenised once."""
    runs = _RUN.findall(" ".join(texts))
    distinct, once = _of_runs(tokenizer, list(dict.fromkeys(runs)))
    which = np.fromiter(map(dict(zip(distinct, count())).__getitem__, runs), np.int64, len(runs))
    token, run_bounds = ranges(once.bounds[which], once.bounds[which + 1])
    run_start, text_start = bounds_of(_lengths(distinct)[which]), bounds_of(_lengths(texts) + 1)
    offsets = once.offsets[token] + np.repeat(run_start[:-1], np.diff(run_bounds))[:, None]
    return _in_texts(once.ids[token], offsets, text_start)


def _of_runs(tokenizer: Tokenizer, runs: Sequence[str]) -> tuple[list[str], Pieces]:
    """The runs in a new order, and their tokens. Only those that aren't words of its vocabulary meet the tokenizer."""
    spelt = str.lower if tokenizer.normalizer.normalize_str("A") == "a" else str
    id_of = tokenizer.model.token_to_id
    words = {run: word for run in runs if (word := run.lstrip(" \t\n\r")).isascii() and word.isalnum()}
    known = {run: number for run, word in words.items() if (number := id_of(spelt(word))) is not None}
    others = [run for run in runs if run not in known]
    encoded = _encoded(tokenizer, [" ".join(others)])
    rest = _in_texts(encoded.ids, encoded.offsets, bounds_of(_lengths(others) + 1))

    ends = _lengths(list(known))
    offsets = np.stack([ends - _lengths([words[run] for run in known]), ends], axis=1)
    return [*known, *others], Pieces(
        np.concatenate([np.fromiter(known.values(), np.int64), rest.ids]),
        np.concatenate([offsets, rest.offsets]),
        np.concatenate([np.arange(len(known)), len(known) + rest.bounds]),
    )


def _in_texts(ids: Ints, offsets: Ints, text_start: Ints) -> Pieces:
    """Parts the tokens of joined texts. `text_start` says where each starts, and where one more would."""
    bounds = np.searchsorted(offsets[:, 0], text_start)
    return Pieces(ids, offsets - np.repeat(text_start[:-1], np.diff(bounds))[:, None], bounds)


def _lengths(strings: Sequence[str]) -> Ints:
    return np.fromiter(map(len, strings), np.int64, len(strings))
