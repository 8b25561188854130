"""Reads the file in which a site adds its own headings, rules and weights."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from notesieve.consumer.annotators.layout import NAME
from notesieve.consumer.annotators.section.headings import Headings
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Assertion
from notesieve.shared.text import decode

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class SiteRule(BaseModel):
    """Entities get `assertion` when a phrase of `before` precedes them, or one of `after` follows, in their clause."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    assertion: Assertion
    before: tuple[_Text, ...] = ()
    after: tuple[_Text, ...] = ()
    sections: tuple[_Text, ...] = ()
    labels: tuple[_Text, ...] = ()


class _SiteFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    weights: Path | None = None
    sections: dict[_Text, tuple[_Text, ...]] = {}
    rule: tuple[SiteRule, ...] = ()


@dataclass(frozen=True)
class Rules:
    headings: Headings  # the built-in ones and the site's
    site: tuple[SiteRule, ...]
    weights: Path | None  # the site's own


def load_rules(path: Path | None = None) -> Rules:
    site = _read_site_file(path) if path else _SiteFile()
    for heading in (heading for headings in site.sections.values() for heading in headings):
        if not re.fullmatch(rf"{NAME}:?", heading):
            raise ConfigError(f"{path}: {heading!r} can't be a heading: up to 49 letters, digits, spaces and / & ' -")
    headings = Headings(site.sections)
    for number, rule in enumerate(site.rule, 1):
        if not (rule.before or rule.after or rule.sections):
            raise ConfigError(f"{path}: rule {number} needs `before`, `after` or `sections`")
        if unknown := set(rule.sections) - headings.sections:
            raise ConfigError(f"{path}: rule {number} names a section that has no heading: {min(unknown)}")
    return Rules(headings, site.rule, path.parent / site.weights if path and site.weights else None)


def _read_site_file(path: Path) -> _SiteFile:
    try:
        return _SiteFile.model_validate(tomllib.loads(decode(path.read_bytes())))
    except OSError as error:
        raise ConfigError(f"can't read the context rules {path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not TOML: {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        raise ConfigError(f"{path}: {where}: {fault['msg']}") from None
