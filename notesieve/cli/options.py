"""The flags that commands share, made from the fields of `notesieve.shared.settings`.

    @with_settings(KafkaSettings, "notes_topic")
    def produce(settings: Settings, paths: list[Path], dry_run: bool = False) -> None: ...

gives `produce` its own parameters, `--config`, every flag of the Kafka group, and `--notes-topic`. To tell a setting
that was given from a default, look in `settings.model_fields_set`.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import Group, Settings
from notesieve.shared.sources import load_settings

Command = Callable[..., None]

AsJson = Annotated[
    bool | None,
    typer.Option(
        "--json/--pretty",
        help="JSON Lines, or cards for people. Default: cards on a terminal, else JSON Lines.",
        show_default=False,
    ),
]


def with_settings(*chosen: type[Group] | str) -> Callable[[Command], Command]:
    """Gives a command the flags of these groups and single settings, and passes it the outcome as `settings`."""
    names = list(_names(chosen))

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: Path | None = None, **arguments: Any) -> None:
            flags = {name: value for name in names if (value := arguments.pop(name, None)) is not None}
            flags["kafka"] = _properties(flags.get("kafka", []))
            command(settings=load_settings(flags, config), **arguments)

        own = inspect.signature(command, eval_str=True).parameters
        config = _parameter("config", Path, typer.Option(help="A TOML file of settings.", metavar="FILE"))
        parameters = [*(own[name] for name in own if name != "settings"), config, *map(_flag, names)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _names(chosen: tuple[type[Group] | str, ...]) -> Iterator[str]:
    for choice in chosen:
        yield from [choice] if isinstance(choice, str) else choice.model_fields


def _flag(name: str) -> inspect.Parameter:
    """Values stay text here, so that `Settings` checks them in one way wherever they came from."""
    field = Settings.model_fields[name]
    group = next(group for group in Settings.__bases__ if name in group.__annotations__)
    shown: dict[str, Any] = {"help": field.description, "rich_help_panel": group.__doc__, "show_default": False}
    if name == "kafka":
        return _parameter(name, list[str], typer.Option("--kafka", "-X", metavar="NAME=VALUE", **shown))
    if field.annotation is bool:
        return _parameter(name, bool, typer.Option(**shown))
    if field.default not in (None, ()):
        shown["help"] += f" Default: {field.default}."
    return _parameter(name, str, typer.Option(metavar=_metavar(field.annotation), **shown))


def _metavar(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(get_args(annotation))
    kinds = {annotation, *get_args(annotation)}
    return "PATH" if Path in kinds else "NUMBER" if kinds & {int, float} else "TEXT"


def _parameter(name: str, kind: Any, option: Any) -> inspect.Parameter:
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _properties(pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise ConfigError("--kafka takes NAME=VALUE")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def wants_json(flag: bool | None) -> bool:
    return not sys.stdout.isatty() if flag is None else flag
