"""`notesieve fit`."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from notesieve.cli.corpus_options import TypesOption, load_corpus, tell
from notesieve.cli.options import with_settings
from notesieve.cli.progress import progress_bars
from notesieve.cli.review import SinceOption
from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import KafkaSettings, RegistrySettings, Settings

if TYPE_CHECKING:
    from notesieve.fitting.budget import Budget


@with_settings(
    "device", "backend", "threads", "bundle", KafkaSettings, RegistrySettings, "audit_topic", "feedback_topic"
)
def fit(
    settings: Settings,
    out: Annotated[Path, typer.Option(help="The folder for the bundle.")],
    corpus: Annotated[
        list[Path] | None, typer.Argument(help="Annotated notes that the NER model did not train on.")
    ] = None,
    feedback: Annotated[
        bool, typer.Option("--feedback", help="Repair --bundle from the reviews in Kafka, with no corpus.")
    ] = False,
    feed: Annotated[list[str] | None, typer.Option(help="With --feedback: use only this feed. Repeatable.")] = None,
    since: SinceOption = None,
    ner: Annotated[
        str | None, typer.Option(help="The NER model: a hub name, a folder or a bundle.", show_default="--bundle's")
    ] = None,
    types: TypesOption = None,
    definitions: Annotated[
        Path | None, typer.Option(help="A TOML file that says what the types mean.", show_default="the model's")
    ] = None,
    budget: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[TYPE=]SHARE",
            help="True positives that may be lost, as 0.05 or 5%. Repeat it to give a type its own.",
            show_default="5%, or the repaired bundle's",
        ),
    ] = None,
    confident: Annotated[bool, typer.Option("--confident", help="Hold the budget with 95% confidence.")] = False,
    unlabelled: Annotated[
        list[Path] | None, typer.Option(help="Notes without labels, as JSON Lines. They make a better tree.")
    ] = None,
    paper: Annotated[bool, typer.Option("--paper", help="Serve the paper's plain tree.")] = False,
    lexicon: Annotated[bool, typer.Option(help="Use and ship the lexical prior, if the model has one.")] = True,
    dropout_passes: Annotated[int, typer.Option(min=0, help="Also tune the slow MC dropout baseline.")] = 0,
    bins: Annotated[int, typer.Option(min=2, max=100, help="Bins of the density maps.")] = 10,
    probability_radius: Annotated[float, typer.Option(min=0.1, help="R of the WProb density map.")] = 1.0,
    count_radius: Annotated[float, typer.Option(min=0.1, help="R of the WCount density map.")] = 8.0,
    seed: Annotated[int, typer.Option(min=0, help="Of the folds and the trees.")] = 0,
) -> None:
    """Fit the noise filter for an NER model, from a corpus or from reviews, and write a bundle."""
    from notesieve.consumer.noise.density import DensitySettings

    density = DensitySettings(bins=bins, probability_radius=probability_radius, count_radius=count_radius)
    if feedback:
        given = (corpus, ner, types, definitions, unlabelled, paper, not lexicon, dropout_passes)
        if any(given) or density != DensitySettings():
            raise ConfigError("--feedback keeps the model and the features of --bundle: give no corpus, nor its flags")
        _repair(settings, out, budget or [], confident, feed or [], since, seed)
        return
    if not corpus:
        raise ConfigError("give a corpus, or --feedback to learn from the reviews in Kafka")
    if feed or since:
        raise ConfigError("--feed and --since need --feedback")
    from notesieve.consumer.bundle.definitions import read_definitions
    from notesieve.consumer.ner.backends.choose import Runtime
    from notesieve.fitting.fit import FitSettings
    from notesieve.fitting.fit import fit as run_fit
    from notesieve.fitting.ner_source import Ner
    from notesieve.fitting.summary import summary

    chosen = FitSettings(
        budget=parse_budget(budget or [], confident),
        paper=paper,
        density=density,
        dropout_passes=dropout_passes,
        runtime=Runtime(settings.device, settings.backend, settings.threads),
        seed=seed,
    )
    notes, texts = load_corpus(corpus, types), [note.text for note in load_corpus(unlabelled or [], None)]
    model = Ner.open(ner, lexicon) if ner else Ner.of_bundle(settings.bundle, lexicon)
    if definitions:
        model = replace(model, definitions=read_definitions(definitions, model.model.tags.labels))
    tell(f"Fitting the NER model of {ner or settings.bundle or 'the default bundle'}")
    with progress_bars() as show:
        fitted = run_fit(notes, model, out, chosen, texts, show)
    Console().print(summary(fitted))
    tell(f"Wrote {out}. Serve it with: notesieve worker --bundle {out}")


def _repair(
    settings: Settings,
    out: Path,
    budget: list[str],
    confident: bool,
    feeds: list[str],
    since: datetime | None,
    seed: int,
) -> None:
    from notesieve.consumer.bundle import Bundle
    from notesieve.repair.refit import refit
    from notesieve.repair.reviews import read_reviews
    from notesieve.repair.summary import recommendation, summary

    current = Bundle.open(settings.bundle)
    kept = [
        f"{label}={share}" for label, share in {"": current.manifest.budget, **current.manifest.budgets_by_type}.items()
    ]
    chosen = parse_budget(kept + budget, confident)
    if out.resolve() == current.folder.resolve():
        raise ConfigError("--out is the current bundle, which workers would take up untested: give a new folder")
    reviews = read_reviews(settings, current, feeds, since)
    tell(f"{len(reviews.samples):,} reviews among {len(reviews.sampled):,} audit events")
    comparison = refit(current, reviews, chosen, out, seed)
    Console().print(summary(comparison))
    print(recommendation(comparison))
    tell(f"Wrote {out}. Workers take it up when their --bundle link points there.")


def parse_budget(items: list[str], confident: bool) -> "Budget":
    from notesieve.fitting.budget import Budget

    shares = {}
    for item in items:
        label, _, text = (part.strip() for part in item.rpartition("="))
        try:
            shares[label] = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            shares[label] = float("nan")
        if not 0 <= shares[label] <= 0.5:
            raise ConfigError(f"--budget {item!r}: give a share from 0 to 0.5, such as 0.05 or 5%")
    return Budget(shares.pop("", Budget.share), shares, confident)
