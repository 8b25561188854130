"""Every setting, in groups. `sources.py` reads them from flags, then NOTESIEVE_* variables, then a TOML file.

A field is declared once, here: its flag, its variable, its TOML key and its help all follow from it.
"""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

LEAST_RECORD_BYTES = 1024
PRODUCTION = "production"  # the name by which `compare` knows the run that is no shadow
SHADOW_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")


def _split_commas(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _as_time(value: object) -> datetime:
    try:
        return datetime.fromisoformat(str(value))  # pydantic would take 20260105 for seconds since 1970
    except ValueError:
        raise ValueError("give a time as 2026-01-05 or 2026-01-05T10:00Z") from None


def _as_shadow_name(name: str) -> str:
    if name == PRODUCTION or not SHADOW_NAME.fullmatch(name):
        raise ValueError(f"give a name of up to 40 letters, digits, - and _, other than {PRODUCTION}")
    return name


Time = Annotated[datetime, BeforeValidator(_as_time)]
ShadowName = Annotated[str, AfterValidator(_as_shadow_name)]
CommaList = Annotated[tuple[str, ...], BeforeValidator(_split_commas)]
TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Share = Annotated[float, Field(ge=0, le=1)]


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


class KafkaSettings(Group):
    """Kafka"""

    bootstrap_servers: str = Field(
        default="localhost:9092", min_length=1, description="Brokers, as HOST:PORT,HOST:PORT."
    )
    kafka: dict[str, str] = Field(
        default={},
        repr=False,
        description="A librdkafka property. Start its name with consumer. or producer. to set it for one client; "
        "end it with .file to read the value from a file.",
    )
    broker_timeout: Seconds = Field(default=30, description="Seconds to wait for a broker at the start.")


class RegistrySettings(Group):
    """Schema Registry"""

    schema_registry: str | None = Field(
        default=None,
        pattern=r"^https?://[^\s,]+(, ?https?://[^\s,]+)*$",
        repr=False,  # it may hold a login
        description="The URL of a Schema Registry, by which Avro is read and written.",
    )
    schema_registry_user: str | None = Field(default=None, repr=False, description="The user name, or the API key.")
    schema_registry_password_file: Path | None = Field(
        default=None, description="A file with its password. Or set NOTESIEVE_SCHEMA_REGISTRY_PASSWORD."
    )
    schema_registry_ca: Path | None = Field(default=None, description="The PEM certificates to trust.")
    schema_registry_cert: Path | None = Field(default=None, description="A PEM client certificate.")
    schema_registry_key: Path | None = Field(default=None, description="Its private key, if in a file of its own.")
    schema_registry_timeout: Seconds = Field(default=10, description="Seconds to wait for one answer.")


class RegistrySecrets(Group):
    """These have no flags, as any user of a machine can read a command line."""

    schema_registry_password: str | None = Field(default=None, repr=False, description="The registry's password.")
    schema_registry_key_password: str | None = Field(default=None, repr=False, description="That of the private key.")


class EncodingSettings(Group):
    """Schema Registry"""

    encoding_out: Literal["json", "avro"] = Field(default="json", description="The encoding of the records written.")


class AvroNoteSettings(Group):
    """Avro notes of a site's own schema"""

    avro_id_field: str | None = Field(default=None, description="The field with the note's id.")
    avro_text_field: str | None = Field(default=None, description="The field with the note's text.")
    avro_ignore: CommaList = Field(default=(), description="Fields that only share a name with ours, with commas.")


class TopicSettings(Group):
    """Topics"""

    notes_topic: TopicName = Field(default="clinical.notes", description="Notes.")
    strong_topic: TopicName = Field(default="clinical.entities.strong", description="Strong entities.")
    weak_topic: TopicName = Field(default="clinical.entities.weak", description="Weak entities.")
    dead_topic: TopicName = Field(default="clinical.notes.dead", description="Dead letters.")
    audit_topic: TopicName = Field(default="clinical.entities.audit", description="The sample of entities to review.")
    feedback_topic: TopicName = Field(default="clinical.entities.feedback", description="Reviewers' answers.")

    @property
    def topics(self) -> tuple[str, ...]:
        return tuple(getattr(self, name) for name in TopicSettings.model_fields)

    @model_validator(mode="after")
    def _topics_differ(self) -> Self:
        if len(set(self.topics)) < len(self.topics):
            raise ValueError("each topic needs a name of its own")
        return self


class ModelSettings(Group):
    """Model"""

    bundle: Path | None = Field(default=None, description="A bundle's folder. Default: the one in the package.")
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$", description="auto, cpu, cuda or cuda:N.")
    backend: Literal["auto", "onnx-int8-static", "onnx-int8", "onnx", "torch-packed", "torch"] = Field(
        default="auto", description="What runs the encoder."
    )
    threads: int | None = Field(
        default=None, ge=1, description="CPU threads. Default: the cores that this process may use."
    )
    batch_tokens: int | None = Field(
        default=None, ge=1, description="Tokens in one call of the encoder. Default: by device."
    )
    cache_megabytes: int = Field(default=64, ge=0, description="Size of the cache of segment results; 0 turns it off.")
    strong_paths: bool = Field(default=False, description="Give strong entities their decision path too.")
    context_rules: Path | None = Field(default=None, description="A file of rules for assertions and sections.")
    terms: Path | None = Field(default=None, description="A CSV file of terms that add, relabel or silence entities.")
    vocabulary: Path | None = Field(default=None, description="A folder that `notesieve vocabulary` wrote.")


class PoolSettings(Group):
    """Model"""

    processes: int | None = Field(
        default=None,
        ge=1,
        le=256,
        description="Processes for all but the encoder; 1 starts no children. Default: by device, cores and memory.",
    )


class EventSettings(Group):
    """Events"""

    include_text: bool = Field(default=False, description="Add the note's text to its events, as decoded feeds need.")
    max_record_bytes: int = Field(
        default=900_000, ge=LEAST_RECORD_BYTES, le=100_000_000, description="An event larger than this comes in parts."
    )


class GroupSettings(Group):
    """Consumer group"""

    group: str = Field(default="notesieve", min_length=1, description="The consumer group that the workers share.")
    guarantee: Literal["exactly-once", "at-least-once"] = Field(
        default="exactly-once", description="at-least-once is for brokers without transactions."
    )


class WorkerSettings(Group):
    """Worker"""

    worker_id: str | None = Field(
        default=None,
        min_length=1,
        description="Unique among live workers, and stable. Default: host name and metrics port.",
    )
    shadow: ShadowName | None = Field(
        default=None, description="The name of a shadow: a run beside production, with its own group and topics."
    )
    since: Time | None = Field(
        default=None, description="Start a new group at this time, as 2026-01-05 or 2026-01-05T10:00Z."
    )
    batch_records: int = Field(
        default=256, ge=1, description="Close a batch at this many records. The default is for each process."
    )
    batch_bytes: int = Field(
        default=131_072, ge=1, description="Close a batch at this many bytes. The default is for each process."
    )
    batch_wait_ms: float = Field(
        default=5, ge=0, le=60_000, description="Close a batch this long after its first record."
    )
    batch_timeout: Seconds = Field(default=240, description="Seconds after which a batch counts as hung.")
    shutdown_timeout: Seconds = Field(default=25, description="Seconds from SIGTERM to exit, at most.")
    max_failures: int = Field(
        default=10, ge=0, description="Stop, rather than set aside more records in a row than this from one partition."
    )
    audit_strong_rate: Share = Field(default=0.01, description="Share of strong entities sent to the audit topic.")
    audit_weak_rate: Share = Field(default=0.05, description="Share of weak entities sent to the audit topic.")
    feeds: CommaList = Field(
        default=(),
        description="Sources that metrics may name, as SOURCE or NAME=PATTERN, with commas. The rest are 'other'.",
    )
    metrics_host: str = Field(default="127.0.0.1", description="Address of /metrics, /healthz and /readyz.")
    metrics_port: int = Field(default=9464, ge=0, le=65_535, description="Their port; 0 takes any free one.")


class ReviewSettings(Group):
    """Review"""

    review_password: str | None = Field(default=None, repr=False, description="The password of the review page.")


class SinkSettings(Group):
    """Sink"""

    sink_url: str | None = Field(default=None, repr=False, description="The sink's database, where --to is not given.")


class LogSettings(Group):
    """Logs"""

    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="The least level logged."
    )
    log_format: Literal["json", "text"] = Field(
        default="json", description="One JSON object a line, or text for people."
    )


class Settings(
    LogSettings,
    SinkSettings,
    ReviewSettings,
    WorkerSettings,
    GroupSettings,
    EventSettings,
    PoolSettings,
    ModelSettings,
    TopicSettings,
    AvroNoteSettings,
    EncodingSettings,
    RegistrySecrets,
    RegistrySettings,
    KafkaSettings,
):
    """All groups at once, so that one file or one environment serves every command."""

    @model_validator(mode="after")
    def _registry_is_complete(self) -> Self:
        if self.encoding_out == "avro" and not self.schema_registry:
            raise ValueError("--encoding-out avro needs --schema-registry URL")
        if (self.schema_registry_password or self.schema_registry_password_file) and not self.schema_registry_user:
            raise ValueError("the Schema Registry's password needs schema_registry_user")
        if self.schema_registry_key and not self.schema_registry_cert:
            raise ValueError("schema_registry_key needs schema_registry_cert")
        return self
