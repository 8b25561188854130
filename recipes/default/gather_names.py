"""Gathers names by type, for training to swap in and the noise filter to know.

Usage: gather_names.py VOCABULARIES OUT [CORPUS…]. The lists in `names/` are joined by what the open vocabularies call
drugs, genes, tumours, diseases and procedures, by the abbreviations that stand for those, and by any corpus's mentions.
"""

import csv
import gzip
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from notesieve.corpora import read_corpus

OWN_NAMES = Path(__file__).parent / "names"

# What a clinician might write: a few plain words, with no catalogue's commas, brackets or qualifiers.
_PLAIN = re.compile(r"[A-Za-z][\w'/-]+( [\w'-]+){0,3}")
_CATALOGUE_WORDS = re.compile(
    r"(?i)\b(of|and|or|with|without|in|by|to|for|other|nos|unspecified|stage|grade|recurrent|metastatic|left|right"
    r"|bilateral|severe|mild|adult|childhood|extract|oil|pollen|whole|root|leaf|seed)\b"
)
_MORPHOLOGY = re.compile(r"(?i)(oma|leukemia)$")
_OPERATION = re.compile(r"(ectomy|otomy|ostomy|plasty|pexy|rrhaphy|centesis|biopsy|transplantation|repair)$")


def main(vocabularies: Path, out: Path, *corpora: Path) -> None:
    names = {path.stem: set(path.read_text().splitlines()) for path in OWN_NAMES.glob("*.txt")}
    for label, name in _catalogued(vocabularies):
        if _PLAIN.fullmatch(name) and not _CATALOGUE_WORDS.search(name):
            names[label].add(name if label == "biomarker" else _as_in_a_sentence(name))
    for label, abbreviation in list(_abbreviations(vocabularies, names)):
        names[label].add(abbreviation)
    for note in (note for corpus in corpora for note in read_corpus(corpus).notes):
        for mention in note.mentions:
            name = note.text[mention.start : mention.end]
            if mention.label in names and _PLAIN.fullmatch(name):
                names[mention.label].add(name.lower() if name.isupper() and len(name) > 8 else _as_in_a_sentence(name))
    out.mkdir(parents=True, exist_ok=True)
    for label, listed in names.items():
        (out / f"{label}.txt").write_text("".join(f"{name}\n" for name in sorted(listed)))


def _catalogued(folder: Path) -> Iterator[tuple[str, str]]:
    for row in _rows(folder, "canmed"):
        yield from (("medication", name) for name in [row["name"], *row["synonyms"].split("|")])
    drugs = _rows(folder, "rxnorm")
    in_a_brand = {code for row in drugs if row["category"] == "BN" for code in row["parents"].split("|")}
    for row in drugs:
        if row["code"] in in_a_brand or (row["category"] == "BN" and row["name"].isalpha()):
            yield "medication", row["name"]
    for row in _rows(folder, "oncotree"):
        if _MORPHOLOGY.search(row["name"]):
            yield "histology", row["name"]
    for row in _rows(folder, "ncit_partial"):
        if "GDC:gene_symbol" in row["category"]:
            yield "biomarker", row["name"].removesuffix(" Gene")
        elif "GDC:morphology" in row["category"] and _MORPHOLOGY.search(row["name"]):
            yield "histology", row["name"]
    for row in _rows(folder, "maxo"):
        yield from (("surgery", name) for name in row["synonyms"].split("|") if _OPERATION.search(name))
    for row in _rows(folder, "mesh"):
        trees = {number[:3] for number in row["category"].split("|")}
        if "E04" in trees and _OPERATION.search(row["name"]):
            yield "surgery", row["name"]
        elif _is_a_problem(row["name"], trees):
            yield "problem", row["name"]


def _is_a_problem(name: str, trees: set[str]) -> bool:
    """A disease, but no neoplasm, which has types of its own, no inherited or animal disease, and no heading."""
    is_a_heading = name.endswith(("Diseases", "Disorders", "Injuries", "Infections"))
    return any(tree.startswith("C") for tree in trees) and not trees & {"C04", "C16", "C22"} and not is_a_heading


def _abbreviations(folder: Path, names: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    """Those that were counted in real notes, where they mostly stand for a name of one type."""
    folded = {label: {name.lower() for name in listed} for label, listed in names.items()}
    for row in _rows(folder, "abbreviations"):
        short = row["abbreviation"]
        labels = [label for label, listed in folded.items() if row["sense"].lower() in listed]
        if len(labels) == 1 and float(row["frequency"] or 0) >= 0.5 and short.isalpha() and len(short) > 1:
            yield labels[0], short if row["sense"].lower().startswith(short.lower()) else short.upper()


def _as_in_a_sentence(name: str) -> str:
    return " ".join(word.lower() if word.istitle() and len(word) > 1 else word for word in name.split())


def _rows(folder: Path, name: str) -> list[dict[str, str]]:
    with gzip.open(folder / f"{name}.tsv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
