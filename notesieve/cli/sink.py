"""`notesieve sink`."""

from typing import Annotated

import typer

from notesieve.cli.options import with_settings
from notesieve.shared.errors import ConfigError
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import KafkaSettings, LogSettings, RegistrySettings, Settings

_PORT = 9465  # not the worker's, as the two often share a host

To = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="sqlite:///FILE or postgresql://USER@HOST/DATABASE. Or set NOTESIEVE_SINK_URL.",
        show_default=False,
    ),
]
Port = Annotated[
    int | None,
    typer.Option(min=0, max=65_535, help="Of /metrics, /healthz and /readyz; 0 takes any.", show_default=str(_PORT)),
]


@with_settings(KafkaSettings, RegistrySettings, "group", "strong_topic", "weak_topic", "metrics_host", LogSettings)
def sink(
    settings: Settings,
    to: To = None,
    stop_at_end: Annotated[bool, typer.Option("--stop-at-end", help="Stop once the tables have caught up.")] = False,
    metrics_port: Port = None,
) -> None:
    """Keep SQL tables current from the strong and the weak topic."""
    configure_logging(settings)
    if not (url := to or settings.sink_url):
        raise ConfigError("name the database with --to or NOTESIEVE_SINK_URL")
    if metrics_port is None:
        metrics_port = settings.metrics_port if "metrics_port" in settings.model_fields_set else _PORT
    from notesieve.sink.service import serve

    serve(settings, url, metrics_port, stop_at_end)
