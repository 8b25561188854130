"""`notesieve topics`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from notesieve.cli.options import with_settings
from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import KafkaSettings, Settings, TopicSettings
from notesieve.shared.shadow import shadow_settings, written_topics

if TYPE_CHECKING:
    from notesieve.shared.topics import TopicState


@with_settings(KafkaSettings, TopicSettings, "group", "shadow")
def topics(
    settings: Settings,
    check: Annotated[bool, typer.Option("--check", help="Create nothing; fail if a topic is missing.")] = False,
    partitions: Annotated[int, typer.Option(min=1, help="Of new note and entity topics: the most workers.")] = 12,
    replication: Annotated[int | None, typer.Option(min=1, help="Of new topics. Default: 3, or every broker.")] = None,
    retention_days: Annotated[
        float | None, typer.Option(min=0.01, help="Of new topics but feedback. Default: the broker's; 30 for audit.")
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="With --shadow: delete its topics and its group.")] = False,
) -> None:
    """Create the topics that are missing, and check them all."""
    from notesieve.shared.topics import AUDIT_DAYS, TopicLayout, delete_shadow, ensure_topics

    if delete and (check or not settings.shadow):
        raise ConfigError("--delete is only for a shadow: give --shadow NAME, and no --check")
    if settings.shadow:
        settings = shadow_settings(settings, settings.shadow)
    if delete:
        print("\n".join(f"{name}  deleted" for name in delete_shadow(settings)) or "there is no such shadow")
        return
    layout = None if check else TopicLayout(partitions, replication, retention_days)
    states = ensure_topics(settings, layout, written_topics(settings) if settings.shadow else ())
    _report(states)
    if any(
        state.name == settings.audit_topic and (state.retention_days or AUDIT_DAYS) < AUDIT_DAYS for state in states
    ):
        print(
            f"A review counts only while {settings.audit_topic} holds its entity. "
            f"For figures over {AUDIT_DAYS} days, lengthen that topic's retention.ms.",
            file=sys.stderr,
        )


def _report(states: "list[TopicState]") -> None:
    width = max(len(state.name) for state in states)
    for state in states:
        kept = "for ever" if state.retention_days is None else f"{state.retention_days:g} days"
        layout = f"partitions {state.partitions}, replicas {state.replication}, kept {kept}" if state.partitions else ""
        print(f"{state.name:<{width}}  {_status(state):<7}  {layout}".rstrip())
    if problems := [f"{state.name}: {state.problem}" for state in states if state.problem]:
        raise ConfigError(" | ".join(problems))


def _status(state: "TopicState") -> str:
    if state.created:
        return "created"
    if not state.partitions:
        return "missing"
    return "unfit" if state.problem else "ok"
