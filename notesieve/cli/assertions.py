"""`notesieve assertions fit` and `notesieve assertions score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notesieve.shared.errors import CorpusError

if TYPE_CHECKING:
    from notesieve.corpora import AnnotatedNote

Corpora = Annotated[list[Path], typer.Argument(help="Annotated notes whose mentions carry assertions.")]
RulesFile = Annotated[Path | None, typer.Option("--context-rules", help="A site's rules.")]

app = typer.Typer(
    help="Fit or score the weights that decide assertions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def fit(
    corpora: Corpora, out: Annotated[Path, typer.Option(help="The JSON file to write.")], rules: RulesFile = None
) -> None:
    """Fit the weights that decide assertions."""
    from notesieve.assertions.fit import fit_weights
    from notesieve.consumer.annotators.rules import load_rules

    fit_weights(_read(corpora), load_rules(rules)).save(out)


@app.command()
def score(
    corpora: Corpora,
    rules: RulesFile = None,
    types: Annotated[str | None, typer.Option(help="The types to keep, with commas. Default: all.")] = None,
) -> None:
    """Score assertions on the corpora's own spans."""
    from notesieve.assertions.score import score_on_gold_spans
    from notesieve.consumer.annotators.row import Annotators

    scores = score_on_gold_spans(Annotators.load(rules), _read(corpora, types))
    print("assertion  labelled  predicted  right  precision  recall     F1")
    for name, of in scores.by_class.items():
        if labelled := of.recall.total:
            counts = f"{labelled:8}  {of.precision.total:9}  {of.recall.count:5}"
            print(f"{name:9}  {counts}  {of.precision.value or 0:9.3f}  {of.recall.value:6.3f}  {of.f1.value:5.3f}")


def _read(corpora: list[Path], types: str | None = None) -> list["AnnotatedNote"]:
    from notesieve.corpora import read_corpus

    kept = {name.strip(): name.strip() for name in types.split(",")} if types else None
    notes = [note for path in corpora for note in read_corpus(path, kept).notes]
    if not any(mention.assertion for note in notes for mention in note.mentions):
        raise CorpusError("no mention in these notes carries an assertion")
    return notes
