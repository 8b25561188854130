"""Calls the tokenizer, as seldom as its kind allows."""

from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer, normalizers, pre_tokenizers

from notesieve.consumer.arrays import Ints, bounds_of, ranges


class Pieces(NamedTuple):
    """The tokens of S texts, without special tokens."""

    ids: Ints  # (tokens,)
    offsets: Ints  # (tokens, 2) in code points of the token's text
    bounds: Ints  # (S + 1,)


def pieces_of(tokenizer: Tokenizer, texts: Sequence[str]) -> Pieces:
    return _by_distinct_runs(tokenizer, texts) if _stops_at_spaces(tokenizer) else _encoded(tokenizer, texts)


def _stops_at_spaces(tokenizer: Tokenizer) -> bool:
    """Whether what stands beyond a space can never change a token, as with BERT's tokenizers."""
    normalizer = tokenizer.normalizer
    steps: Any = normalizer if isinstance(normalizer, normalizers.Sequence) else [normalizer]
    return (
        all(isinstance(step, normalizers.BertNormalizer | normalizers.NFKC) for step in steps)
        and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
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
    """Most runs of characters between spaces come many times in a batch. Each is tokenised once."""
    runs = " ".join(texts).split(" ")
    number_of = dict(zip(dict.fromkeys(runs), count()))
    which = np.fromiter(map(number_of.__getitem__, runs), np.int64, len(runs))
    once = _encoded(tokenizer, [" ".join(number_of)])

    distinct_start = _starts(list(number_of))
    first_token = np.searchsorted(once.offsets[:, 0], distinct_start)
    token, run_bounds = ranges(first_token[which], first_token[which + 1])
    run_start, text_start = bounds_of(np.diff(distinct_start)[which]), _starts(texts)
    bounds = run_bounds[np.searchsorted(run_start, text_start)]
    shift = np.repeat(run_start[:-1] - distinct_start[which], np.diff(run_bounds))
    shift -= np.repeat(text_start[:-1], np.diff(bounds))
    return Pieces(once.ids[token], once.offsets[token] + shift[:, None], bounds)


def _starts(strings: Sequence[str]) -> Ints:
    """Where each starts when they are joined by spaces, and where one more would."""
    return bounds_of(np.fromiter(map(len, strings), np.int64, len(strings)) + 1)
