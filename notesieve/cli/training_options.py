"""`train` and `adapt` share the flags of the schedule, the device, and the report of progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from notesieve.cli.corpus_options import tell
from notesieve.cli.progress import progress_bars
from notesieve.shared.settings import Settings

if TYPE_CHECKING:
    from notesieve.training.loop import Watcher

_PANEL = "Schedule"

Epochs = Annotated[int, typer.Option(min=1, help="Passes over the notes.", rich_help_panel=_PANEL)]
BatchTokens = Annotated[int, typer.Option(min=1, help="Tokens in one step.", rich_help_panel=_PANEL)]
LearningRate = Annotated[
    float | None,
    typer.Option(
        min=1e-9,
        help="The peak rate. Weights that start untrained get ten times this.",
        show_default="by the encoder's width",
        rich_help_panel=_PANEL,
    ),
]
WarmUp = Annotated[
    float, typer.Option(min=0, max=1, help="The share of steps in which the rate rises.", rich_help_panel=_PANEL)
]
WeightDecay = Annotated[float, typer.Option(min=0, help="AdamW's, on matrices.", rich_help_panel=_PANEL)]
Seed = Annotated[int, typer.Option(min=0, help="Of the first weights and all draws.", rich_help_panel=_PANEL)]


def prepare_device(settings: Settings) -> str:
    import torch

    from notesieve.consumer.ner.backends.cores import usable_cores
    from notesieve.consumer.ner.backends.devices import resolve_device

    torch.set_num_threads(settings.threads or usable_cores())
    return resolve_device(settings.device)


@contextmanager
def watching(measure: str) -> Iterator["Watcher"]:
    from notesieve.training.loop import Watcher

    with progress_bars() as show:
        yield Watcher(
            lambda share_done, loss: show("Training", share_done, f"loss {loss:.3f}"),
            lambda epoch, score, kept: tell(f"Epoch {epoch}: {measure} {score:.3f}{', kept' if kept else ''}"),
            lambda share_read: show("The teacher reads", share_read, ""),
        )
