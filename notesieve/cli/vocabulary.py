"""`notesieve vocabulary`."""

from pathlib import Path
from typing import Annotated

import typer


def vocabulary(
    sources: Annotated[
        list[Path],
        typer.Argument(
            help="CSV files with the columns system, code, name and, if wanted, synonyms and label; "
            "or a download of OMOP's Athena, as a folder or a ZIP file."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the vocabulary.")],
    system: Annotated[str | None, typer.Option(help="The system of CSV rows that name none.")] = None,
) -> None:
    """Build a site's own vocabulary, for --vocabulary."""
    from notesieve.vocabulary.build import build_vocabulary

    built = build_vocabulary(sources, out, system)
    for name, count in built.concepts.items():
        print(f"{name}: {count:,} concepts")
    if built.ambiguous:
        print(f"Ambiguous names, which get no code of that system: {built.ambiguous:,}")
    print(f"Wrote {out}. Use it with: notesieve worker --vocabulary {out}")
