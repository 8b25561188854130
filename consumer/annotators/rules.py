"""Reads the built-in rules, and those that a site adds."""

import codecs
import hashlib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from notesieve.consumer.annotators.words import phrase_of
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Assertion

_BUILT_IN = Path(__file__).with_name("rules.toml")
DEFAULT_WEIGHTS = Path(__file__).parent / "assertion" / "weights.json"

# What a heading can be made of. Anything longer is a sentence.
HEADING = r"[^\W\d_][\w /&'-]{0,48}+"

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
    joiners: frozenset[str]
    unfinished: frozenset[str]
    edge_negators: frozenset[str]
    cues: Mapping[str, str]  # a phrase's kind
    headings: Mapping[str, str]  # a heading's section
    site: tuple[SiteRule, ...]
    weights: Path
    digest: str


def heading_of(text: str) -> str:
    """The one spelling under which a heading is looked up."""
    return " ".join(text.lower().replace("&", " and ").replace("/", " ").replace("-", " ").split())


def load_rules(path: Path | None = None) -> Rules:
    built_in = tomllib.loads(_BUILT_IN.read_text(encoding="utf-8"))
    site = _read_site_file(path) if path else _SiteFile()
    sections = [*((name, _items(listed)) for name, listed in built_in["sections"].items()), *site.sections.items()]
    for number, rule in enumerate(site.rule, 1):
        if not (rule.before or rule.after or rule.sections):
            raise ConfigError(f"{path}: rule {number} needs `before`, `after` or `sections`")
        if unknown := set(rule.sections).difference(name for name, _ in sections):
            raise ConfigError(f"{path}: rule {number} names a section that has no heading: {min(unknown)}")
    for heading in (heading for headings in site.sections.values() for heading in headings):
        if not re.fullmatch(rf"{HEADING}:?", heading):
            raise ConfigError(f"{path}: {heading!r} can't be a heading: up to 49 letters, digits, spaces and / & ' -")
    return Rules(
        joiners=frozenset(_items(built_in["joiners"])),
        unfinished=frozenset(_items(built_in["unfinished"])),
        edge_negators=frozenset(_items(built_in["edge_negators"])),
        cues={phrase_of(cue): kind for kind, listed in built_in["cues"].items() for cue in _items(listed)},
        headings={heading_of(heading).rstrip(": "): name for name, headings in sections for heading in headings},
        site=site.rule,
        weights=path.parent / site.weights if path and site.weights else DEFAULT_WEIGHTS,
        digest=hashlib.sha256(repr((built_in, site.sections, site.rule)).encode()).hexdigest(),
    )


def _items(listed: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in listed.split(","))


def _read_site_file(path: Path) -> _SiteFile:
    try:
        return _SiteFile.model_validate(tomllib.loads(_decode(path.read_bytes())))
    except OSError as error:
        raise ConfigError(f"can't read the context rules {path}: {error.strerror}") from None
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise ConfigError(f"{path} is not TOML: {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        raise ConfigError(f"{path}: {where}: {fault['msg']}") from None


def _decode(data: bytes) -> str:
    """TOML is UTF-8, but Windows editors save what they like."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")
