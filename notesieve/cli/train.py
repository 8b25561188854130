"""`notesieve train`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notesieve.cli import training_options as flags
from notesieve.cli.corpus_options import TypesOption, load_corpus, parse_types, tell
from notesieve.cli.options import with_settings
from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import Settings
from notesieve.training.recipe import DEFAULT_ENCODER, DEFAULT_OLD_SHARE, Head, Recipe, Schedule

if TYPE_CHECKING:
    from notesieve.training.train import Material


@with_settings("device", "threads")
def train(
    settings: Settings,
    corpus: Annotated[
        list[Path], typer.Argument(help="Annotated notes: JSON Lines, Label Studio, brat, CoNLL or PubTator.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the model. An interrupted run goes on from it.")],
    types: TypesOption = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="BUNDLE",
            help="Go on from this bundle or model folder, or from the built-in model with: default.",
        ),
    ] = None,
    old_share: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=0.9,
            help="With --from: how far the weights go back to the old. More forgets less.",
            show_default=f"{DEFAULT_OLD_SHARE}, or 0 with a new type",
        ),
    ] = None,
    encoder: Annotated[
        list[str] | None,
        typer.Option(help="A hub name or a folder. Give two to concatenate them.", show_default=DEFAULT_ENCODER),
    ] = None,
    head: Annotated[Head, typer.Option(help="With bilstm-crf the embeddings stay frozen.")] = Recipe.head,
    vectors: Annotated[Path | None, typer.Option(help="For bilstm-crf: a GloVe-format file, not an encoder.")] = None,
    validation: Annotated[
        list[Path] | None, typer.Option(help="Annotated notes that score each epoch. The best epoch is kept.")
    ] = None,
    hold_out: Annotated[float, typer.Option(min=0, max=0.5, help="Validate on this share of the corpus.")] = 0,
    names: Annotated[
        Path | None, typer.Option(help="A folder of <type>.txt lists of names, to swap in and for the filter to know.")
    ] = None,
    swap_share: Annotated[
        float, typer.Option(min=0, max=1, help="The share of mentions that --names swaps in each epoch.")
    ] = Recipe.swap_share,
    roughen: Annotated[
        float,
        typer.Option(min=0, max=1, help="The share of notes that get each of: typos, OCR noise, other case or lines."),
    ] = Recipe.rough_share,
    teacher: Annotated[
        Path | None, typer.Option(help="A larger model's folder. The new model learns from how it reads --unlabelled.")
    ] = None,
    unlabelled: Annotated[list[Path] | None, typer.Option(help="Notes for --teacher to read, as JSON Lines.")] = None,
    every_piece: Annotated[
        bool, typer.Option("--every-piece/--first-piece", help="Which pieces of a word are labelled.")
    ] = Recipe.labels_every_piece,
    epochs: flags.Epochs = Schedule.epochs,
    batch_tokens: flags.BatchTokens = Schedule.batch_tokens,
    learning_rate: flags.LearningRate = None,
    warm_up: flags.WarmUp = Schedule.warm_up,
    weight_decay: flags.WeightDecay = Schedule.weight_decay,
    seed: flags.Seed = Schedule.seed,
) -> None:
    """Train an NER model, or teach a bundle's model your notes."""
    if start is not None and (encoder or vectors or head != Recipe.head or every_piece != Recipe.labels_every_piece):
        raise ConfigError("--from keeps its model's layers: give no --encoder, --vectors, --head or --first-piece")
    if start is None and old_share is not None:
        raise ConfigError("--old-share needs --from")
    if vectors and (encoder or head != Head.BILSTM_CRF):
        raise ConfigError("--vectors goes with --head bilstm-crf, and takes the place of --encoder")
    if validation and hold_out:
        raise ConfigError("give --validation or --hold-out, not both")
    if bool(teacher) != bool(unlabelled):
        raise ConfigError("--teacher and --unlabelled go together")
    from notesieve.training.augment import read_names

    notes, held = load_corpus(corpus, types), load_corpus(validation or [], types)
    name_lists = read_names(names) if names else None
    device = flags.prepare_device(settings)
    from notesieve.consumer.ner.model import NerModel
    from notesieve.training import validation as validating
    from notesieve.training.continuing import Origin
    from notesieve.training.distil import Teaching
    from notesieve.training.train import Material
    from notesieve.training.train import train as run_training

    if hold_out:
        notes, held = validating.hold_out(notes, hold_out, seed)
    texts = [note.text for note in load_corpus(unlabelled or [], None)]
    teaching = Teaching(NerModel.open(teacher), texts) if teacher else None
    origin = None if start is None else Origin.open(start)
    declared = set(parse_types(types).values()) if types else set()
    material = Material(notes, held, name_lists, teaching, origin, declared)
    if origin:
        _tell_of_types(material, origin.model.tags.labels)
    recipe = Recipe(tuple(encoder or Recipe.encoders), vectors, head, every_piece, swap_share, roughen, old_share)
    schedule = Schedule(epochs, batch_tokens, learning_rate, warm_up, weight_decay, seed)
    with flags.watching("strict F1") as watcher:
        run_training(material, out, recipe, schedule, device, watcher)
    tell(f"Wrote {out}. Next, on notes that it has not seen: notesieve fit CORPUS --ner {out} --out BUNDLE")


def _tell_of_types(material: "Material", known: Sequence[str]) -> None:
    """A misspelt type shows here, before the training that would make a new one of it."""
    if new := sorted(material.new_types):
        tell(f"The model gains the types {', '.join(new)}. If it has one under another name, rename it with --types.")
    if unlabelled := sorted(set(known) - material.labelled_types):
        tell(f"The notes label no {', '.join(unlabelled)}, so the model's own labels stand in for those.")
