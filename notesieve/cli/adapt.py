"""`notesieve adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from notesieve.cli import training_options as flags
from notesieve.cli.corpus_options import tell
from notesieve.cli.inputs import DateOrder, Encoding, IdColumn, Paths, TextColumn
from notesieve.cli.options import with_settings
from notesieve.inputs import Inputs
from notesieve.shared.settings import Settings
from notesieve.training.recipe import DEFAULT_ENCODER, Schedule


@with_settings("device", "threads")
def adapt(
    settings: Settings,
    paths: Paths,
    out: Annotated[Path, typer.Option(help="The folder for the encoder. An interrupted run goes on from it.")],
    encoder: Annotated[str, typer.Option(help="The encoder to start from: a hub name or a folder.")] = DEFAULT_ENCODER,
    epochs: flags.Epochs = 3,
    batch_tokens: flags.BatchTokens = 2048,
    learning_rate: flags.LearningRate = None,
    warm_up: flags.WarmUp = Schedule.warm_up,
    weight_decay: flags.WeightDecay = Schedule.weight_decay,
    seed: flags.Seed = Schedule.seed,
    id_column: IdColumn = None,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
) -> None:
    """Adapt an encoder to unlabelled notes, by masked-language pre-training."""
    inputs = Inputs(paths, id_column, text_column, None, encoding, date_order)
    texts = [note.text for note in inputs if note.text]
    tell(inputs.summary())
    device = flags.prepare_device(settings)
    from notesieve.training.adapt import adapt as run_adaptation

    schedule = Schedule(epochs, batch_tokens, learning_rate, warm_up, weight_decay, seed)
    with flags.watching("share of hidden tokens restored") as watcher:
        run_adaptation(texts, encoder, out, schedule, device, watcher)
    tell(f"Wrote {out}. Next: notesieve train CORPUS --encoder {out} --out MODEL")
    inputs.check()
