"""`python -m notesieve.assertions fit|score`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from notesieve.assertions.fit import fit_weights
from notesieve.assertions.score import score_assertions
from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.annotators.rules import load_rules
from notesieve.corpora import AnnotatedNote, read_corpus
from notesieve.shared.errors import CorpusError, NotesieveError

Corpora = Annotated[list[Path], typer.Argument(help="Annotated notes whose mentions carry assertions.")]
RulesFile = Annotated[Path | None, typer.Option("--context-rules", help="A site's rules.")]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def fit(
    corpora: Corpora, out: Annotated[Path, typer.Option(help="The JSON file to write.")], rules: RulesFile = None
) -> None:
    """Fit the weights that decide assertions."""
    fit_weights(_read(corpora), load_rules(rules)).save(out)


@app.command()
def score(
    corpora: Corpora,
    rules: RulesFile = None,
    types: Annotated[str | None, typer.Option(help="The types to keep, with commas. Default: all.")] = None,
) -> None:
    """Score assertions on the corpora's own spans."""
    print("assertion  labelled  predicted  right  precision  recall     F1")
    for name, of in score_assertions(Annotators.load(rules), _read(corpora, types)).items():
        counts = f"{of.labelled:8}  {of.predicted:9}  {of.right:5}"
        print(f"{name:9}  {counts}  {of.precision:9.3f}  {of.recall:6.3f}  {of.f1:5.3f}")


def _read(corpora: list[Path], types: str | None = None) -> list[AnnotatedNote]:
    kept = {name.strip(): name.strip() for name in types.split(",")} if types else None
    notes = [note for path in corpora for note in read_corpus(path, kept).notes]
    if not any(mention.assertion for note in notes for mention in note.mentions):
        raise CorpusError("no mention in these notes carries an assertion")
    return notes


if __name__ == "__main__":
    try:
        app()
    except NotesieveError as error:
        print(f"notesieve: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
