"""Reads the settings from flags, then NOTESIEVE_* variables, then a TOML file."""

import codecs
import difflib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import Settings

PREFIX = "NOTESIEVE_"
CONFIG_VARIABLE = f"{PREFIX}CONFIG"
_PROPERTY_PREFIX = f"{PREFIX}KAFKA_"
_FILE_SUFFIX = ".file"
# Kubernetes describes each Service named notesieve-something in variables that start with our prefix.
_SERVICE_LINK = re.compile(r"_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)|_PORT=(tcp|udp)://")


def load_settings(
    flags: Mapping[str, Any] | None = None, config: Path | None = None, environment: Mapping[str, str] = os.environ
) -> Settings:
    """`flags` holds only those that were given. Raises ConfigError, which never repeats a value."""
    if config is None and environment.get(CONFIG_VARIABLE):
        config = Path(environment[CONFIG_VARIABLE])
    values: dict[str, Any] = {}
    properties: dict[str, str] = {}
    for layer in (_from_toml(config) if config else {}, _from_environment(environment), flags or {}):
        values |= layer
        properties |= _with_files_read(layer.get("kafka", {}))
    try:
        return Settings.model_validate(values | {"kafka": properties})
    except ValidationError as error:
        problem = error.errors()[0]
        subject = f"setting {problem['loc'][0]}" if problem["loc"] else "settings"
        raise ConfigError(f"{subject}: {problem['msg'].removeprefix('Value error, ')}") from None


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {"kafka": {}}
    known = {PREFIX + name.upper(): name for name in Settings.model_fields if name != "kafka"}
    for variable, value in environment.items():
        if not variable.startswith(PREFIX) or variable == CONFIG_VARIABLE:
            continue
        if _SERVICE_LINK.search(f"{variable}={value[:6]}"):
            continue
        if variable.startswith(_PROPERTY_PREFIX):
            if value:
                values["kafka"][variable.removeprefix(_PROPERTY_PREFIX).lower().replace("_", ".")] = value
        elif variable not in known:
            raise _unknown(variable, [*known, CONFIG_VARIABLE], "the environment")
        elif value:  # Compose passes a variable that is not set as an empty one
            values[known[variable]] = value
    return values


def _from_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(_read_text(path, "the settings file"))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    for name in values:
        if name not in Settings.model_fields:
            raise _unknown(name, list(Settings.model_fields), str(path))
    properties = values.get("kafka", {})
    if not isinstance(properties, dict):
        raise ConfigError(f"kafka in {path} must be a table of librdkafka properties")
    return values | {"kafka": dict(_flattened(properties))}


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads an unquoted `security.protocol` as nested tables."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, str(value).lower() if isinstance(value, bool) else str(value)


def _with_files_read(properties: Mapping[str, str]) -> dict[str, str]:
    return {
        name.removesuffix(_FILE_SUFFIX): (
            _read_text(Path(value), f"the file that {name} names").rstrip("\r\n")
            if name.endswith(_FILE_SUFFIX)
            else value
        )
        for name, value in properties.items()
    }


def _read_text(path: Path, role: str) -> str:
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except OSError as error:
        raise ConfigError(f"can't read {role}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"can't read {role}: save it as UTF-8") from None


def _unknown(name: str, known: list[str], place: str) -> ConfigError:
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.75)
    return ConfigError(f"unknown setting {name!r} in {place}" + (f"; did you mean {close[0]}?" if close else ""))
