"""Reads the settings from flags, then NOTESIEVE_* variables, then a TOML file."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import Settings
from notesieve.shared.text import read_text

PREFIX = "NOTESIEVE_"
CONFIG_VARIABLE = f"{PREFIX}CONFIG"
_PROPERTY_PREFIX = f"{PREFIX}KAFKA_"
_FILE_SUFFIX = ".file"
# Kubernetes describes each Service named notesieve-something in variables that start with our prefix.
_SERVICE_LINK = re.compile(r"_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)|_PORT=(tcp|udp)://")


class _Variables(Settings, BaseSettings):
    """This tells pydantic-settings how our variables are named. No value is JSON, whatever it looks like."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_nested_delimiter="_", env_nested_max_split=1, enable_decoding=False
    )


def load_settings(
    flags: Mapping[str, Any] | None = None, config: Path | None = None, environment: Mapping[str, str] = os.environ
) -> Settings:
    """Return the settings, or raise a ConfigError that repeats no value. `flags` holds only those that were given."""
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
    ours = {
        variable: value
        for variable, value in environment.items()
        if variable.startswith(PREFIX) and not _SERVICE_LINK.search(f"{variable}={value[:6]}")
    }
    # pydantic-settings passes over a misspelt variable in silence.
    known = [CONFIG_VARIABLE, *(PREFIX + name.upper() for name in Settings.model_fields if name != "kafka")]
    for variable in ours:
        if variable not in known and not variable.startswith(_PROPERTY_PREFIX):
            raise _unknown(variable, known, "the environment")

    source = EnvSettingsSource(_Variables)
    # Compose passes a variable that is not set as an empty one.
    source.env_vars = {variable.lower(): value for variable, value in ours.items() if value}
    values = source()
    return values | {"kafka": {name.replace("_", "."): value for name, value in values.get("kafka", {}).items()}}


def _from_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path, "the settings file"))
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
    """Join the nested tables that TOML makes of an unquoted `security.protocol`."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, str(value).lower() if isinstance(value, bool) else str(value)


def _with_files_read(properties: Mapping[str, str]) -> dict[str, str]:
    return {name.removesuffix(_FILE_SUFFIX): _value_of(name, value) for name, value in properties.items()}


def _value_of(name: str, given: str) -> str:
    if name.endswith(_FILE_SUFFIX):
        return read_text(Path(given), f"the file that {name} names").rstrip("\r\n")
    return given


def _unknown(name: str, known: list[str], place: str) -> ConfigError:
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.75)
    return ConfigError(f"unknown setting {name!r} in {place}" + (f"; did you mean {close[0]}?" if close else ""))
