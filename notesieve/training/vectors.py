"""Reads word vectors in GloVe's text format, and makes a tokenizer whose pieces are their words."""

import gzip
import string
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

from notesieve.consumer.arrays import Floats
from notesieve.shared.errors import ConfigError
from notesieve.shared.text import STRAY_BYTES, codec_of

_PAD, _UNKNOWN = "[PAD]", "[UNK]"


def read_vectors(path: Path) -> tuple[Tokenizer, Floats]:
    """A word that the file lacks is cut into its longest known start and single characters, whose vectors are zero."""
    table: dict[str, Floats] = {}
    for word, vector in _rows(path):
        if word.isalnum() or len(word) == 1:  # the tokenizer parts anything else
            table.setdefault(word.lower(), vector)  # such files list the commoner form first
    if not table:
        raise ConfigError(f"{path} holds no word vectors: each line should be a word and its numbers")
    characters = sorted({*"".join(table), *string.ascii_lowercase, *string.digits, *string.punctuation})
    pieces = dict.fromkeys([_PAD, _UNKNOWN, *table, *characters, *(f"##{character}" for character in characters)])
    tokenizer = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token=_UNKNOWN))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True, strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens([_PAD, _UNKNOWN])
    tokenizer.encode_special_tokens = True
    nothing = np.zeros_like(next(iter(table.values())))
    return tokenizer, np.stack([table.get(piece, nothing) for piece in pieces])


def _rows(path: Path) -> Iterator[tuple[str, Floats]]:
    width = 0
    for number, line in enumerate(_lines(path), 1):
        fields = line.split()
        if not fields or (not width and len(fields) == 2 and "".join(fields).isdigit()):  # word2vec's header
            continue
        width = width or len(fields) - 1
        if (vector := _numbers(fields[-width:])) is None or len(vector) != width:
            wanted = f"{width} numbers, as the first does" if number > 1 else "its numbers"
            raise ConfigError(f"{path}:{number}: a line of word vectors should hold a word and {wanted}")
        if len(fields) == width and not line[0].isspace():
            raise ConfigError(f"{path}:{number}: the line lacks its word or one of its {width} numbers")
        yield " ".join(fields[:-width]), vector


def _numbers(fields: list[str]) -> Floats | None:
    with suppress(ValueError):
        if np.isfinite(vector := np.array(fields, dtype=np.float32)).all():
            return vector
    return None


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            head = file.read(64)
        opener = gzip.open if head.startswith(b"\x1f\x8b") else open
        with opener(path, "rt", encoding=codec_of(head), errors=STRAY_BYTES) as lines:
            yield from lines
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise ConfigError(f"{path}: the gzip data is damaged or cut short") from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
