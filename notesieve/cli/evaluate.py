"""`notesieve evaluate` scores a bundle on annotated notes."""

from pathlib import Path
from typing import Annotated

import typer

from notesieve.cli.corpus_options import TypesOption, load_corpus, parse_types, tell
from notesieve.cli.options import with_settings
from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import ModelSettings, Settings


@with_settings(ModelSettings)
def evaluate(
    settings: Settings,
    corpora: Annotated[
        list[Path],
        typer.Argument(metavar="CORPUS...", help="Annotated notes: JSON Lines, Label Studio, brat, CoNLL or PubTator."),
    ],
    types: TypesOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON, in place of tables.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with charts.")] = None,
    examples: Annotated[
        bool,
        typer.Option("--examples", help="Quote each type's commonest errors. The report then holds patient data."),
    ] = False,
    dropout: Annotated[bool, typer.Option(help="Run the MC dropout baseline, which is the slow one.")] = True,
) -> None:
    """Score a bundle on annotated notes, beside the baselines."""
    from notesieve.consumer.bundle import Bundle
    from notesieve.display.output import until_output_closes, write_lines
    from notesieve.evaluation.entity_types import check_types, only_types
    from notesieve.evaluation.rendering.page import render_page
    from notesieve.evaluation.rendering.terminal import print_report
    from notesieve.evaluation.report import build_report
    from notesieve.evaluation.trial import run_trial

    if html and (html.is_dir() or not html.parent.is_dir()):
        raise ConfigError(f"--html: {html} should be a file in a folder that exists")
    if html and html.resolve() in map(Path.resolve, corpora):
        raise ConfigError(f"--html: {html} is the corpus, and would be overwritten")
    notes = load_corpus(corpora, types)
    check_types(notes, Bundle.open(settings.bundle).labels)
    trial = run_trial(notes, settings, dropout=dropout)
    if types:
        trial = only_types(trial, set(parse_types(types).values()))
    report = build_report(trial, examples=examples)
    with until_output_closes():
        if as_json:
            write_lines([report.to_json().encode()])
        else:
            print_report(report)
    for warning in report.warnings:
        tell(f"warning: {warning}")
    if html:
        try:
            html.write_text(render_page(report, trial), encoding="utf-8")
        except OSError as error:
            raise ConfigError(f"--html: can't write {html}: {error.strerror}") from None
        tell(f"wrote {html}")
