"""Reads the definitions of types: as a site writes them, and as a bundle or a model's folder holds them."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from notesieve.shared.definitions import Definitions
from notesieve.shared.errors import BundleError, ConfigError
from notesieve.shared.text import decode

_MOST_BYTES = 50_000  # every audit event repeats them


def read_definitions(path: Path, labels: Sequence[str]) -> Definitions:
    """Reads a site's TOML file, which may define any of `labels`."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ConfigError(f"{path} has over {_MOST_BYTES:,} bytes, which is more than a reviewer will read")
        definitions = Definitions.model_validate(tomllib.loads(decode(path.read_bytes())), extra="forbid")
    except OSError as error:
        raise ConfigError(f"can't read {path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not TOML: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    defined = [each.label for each in definitions.types]
    if not defined:
        raise ConfigError(f"{path} defines no type: give each a [[types]] table with a label and a meaning")
    for label in defined:
        if label not in labels:
            raise ConfigError(f"{path}: {label!r} is none of the model's types ({', '.join(labels)})")
        if defined.count(label) > 1:
            raise ConfigError(f"{path} defines {label!r} twice")
    return definitions.of(labels)


def stored_definitions(path: Path) -> Definitions:
    try:
        return Definitions.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise BundleError(f"{path} holds no definitions: {error.errors()[0]['msg']}") from None
