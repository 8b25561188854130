"""A shadow reads production's notes and shares nothing else with it. All of its names are made here."""

from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import Settings, TopicSettings

_LONGEST_TOPIC_NAME = 249


def shadow_settings(production: Settings, name: str) -> Settings:
    """Returns the settings of the shadow of that name. Its transactional ids follow from its group."""
    # With a suffix, the topics would reach a subscriber to a pattern such as `clinical\.entities\..*`.
    topics = {
        setting: f"shadow.{name}.{getattr(production, setting)}"
        for setting in TopicSettings.model_fields
        if setting != "notes_topic"
    }
    if max(map(len, topics.values())) > _LONGEST_TOPIC_NAME:
        raise ConfigError(f"the shadow's topics would have names of over {_LONGEST_TOPIC_NAME} characters")
    own = {"shadow": name, "group": f"{production.group}-shadow-{name}", "audit_strong_rate": 0, "audit_weak_rate": 0}
    # Production may want the default port while it restarts. A container sets the host, and its probes need that port.
    port = {} if production.model_fields_set & {"metrics_host", "metrics_port"} else {"metrics_port": 0}
    return production.model_copy(update=topics | own | port)


def written_topics(shadow: Settings) -> tuple[str, ...]:
    return shadow.strong_topic, shadow.weak_topic, shadow.dead_topic
