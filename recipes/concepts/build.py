"""Builds the shipped index: `python -m recipes.concepts.build VOCABULARIES CORPORA`."""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from notesieve.consumer.annotators.concepts.definitions import definitions
from notesieve.consumer.annotators.concepts.index import SHIPPED, write_index
from notesieve.consumer.annotators.concepts.keys import Kind, words_of
from notesieve.consumer.annotators.concepts.shorthand import Lists
from notesieve.consumer.results import Concept
from notesieve.corpora import read_corpus
from notesieve.vocabulary.ranking import Claims, Key
from recipes.concepts.disease_names import claim_diseases
from recipes.concepts.drug_names import claim_drugs
from recipes.concepts.sources import Row, is_abbreviation, read

TRAINED, NAME, SYNONYM, METHOD = range(-1, 3)

_GENES = ("gene with protein product", "immunoglobulin gene", "T cell receptor gene", "complex locus constituent")
_CLONE_OR_LOCUS = re.compile(r"FLJ|KIAA|MGC|DKFZ|C\w+orf|[a-z]{2}\d|D\d+S|FAM\d|[A-Z]{1,2}\d{5}")
_PROCEDURE = re.compile(r"(?:therapy|tomy|stomy|plasty|pexy|biopsy|surgery|ation|section|excision|pheresis)$", re.I)


def build(vocabularies: Path, corpora: Path) -> None:
    lists = Lists()
    claims = Claims(lists.equivalents())
    mesh, supplementary = read(vocabularies, "mesh"), read(vocabularies, "mesh_supplementary")
    uncoded = claim_drugs(claims, vocabularies, lists, mesh, supplementary)
    by_code = claim_diseases(claims, vocabularies, lists, mesh, supplementary)
    _claim_genes(claims, read(vocabularies, "hgnc"))
    _claim_tests_and_procedures(claims, mesh, read(vocabularies, "ncit_partial"))
    _claim_trained(claims, corpora / "bc5cdr" / "train.pubtator", [*mesh, *supplementary])
    # A real word is never taken for a misspelling of another.
    words = {
        word
        for row in mesh
        for name in (row.name, *row.synonyms)
        for word in words_of(name)
        if len(word) > 6 and row.is_under("A", "C", "E", "F", "G")
    }
    settled = claims.settled()
    uncoded |= {claims.key("disease", word) for word in words}
    uncoded |= {
        ("disease", word) for kind, key in settled if kind == "disease" for word in key.split() if len(word) > 5
    }
    names = dict.fromkeys(uncoded, ()) | settled
    concepts = {concept for found in settled.values() for concept in found}
    SHIPPED.mkdir(exist_ok=True)
    write_index(SHIPPED, names, concepts.union(by_code), claims.equivalents)
    print(f"{len(names):,} names", Counter(kind for kind, _ in names), Counter(each.system for each in concepts))


def _claim_genes(claims: Claims, hgnc: list[Row]) -> None:
    for row in hgnc:
        if row.is_under(*_GENES) or row.name in ("TERC", "H19", "PCA3", "MALAT1"):
            claims.add(claims.key("gene", row.name), (row.concept,), NAME)
            for name in row.synonyms:
                is_full_name = name.islower() or " " in name
                # An alias of letters alone, or a very short one, is as likely a word or another assay.
                is_distinct = len(name) >= 4 and not name.isalpha() and not _CLONE_OR_LOCUS.match(name)
                if 6 <= len(name) <= 36 and "family" not in name if is_full_name else is_distinct:
                    claims.add(claims.key("gene", name), (row.concept,), SYNONYM)


def _claim_tests_and_procedures(claims: Claims, mesh: list[Row], ncit: list[Row]) -> None:
    def claim(kinds: tuple[Kind, ...], row: Row, lowered: int = 0) -> None:
        for kind in kinds:
            claims.add(claims.key(kind, row.name), (row.concept,), NAME + lowered)
            for name in row.synonyms:
                if not is_abbreviation(name.capitalize() if len(name) > 4 else name):
                    claims.add(claims.key(kind, name), (row.concept,), SYNONYM + lowered)

    for row in mesh:
        if row.is_under("E01", "E02", "E03", "E04", "E06", "F04.570", "F04.711", "F04.754"):
            claim(("test", "procedure"), row)
        elif row.is_under(
            "E05.196", "E05.200", "E05.393", "E05.478", "E05.242", "E05.944", "E05.318.308.940", "G09.330.380"
        ):
            claim(("test",), row)
        elif row.is_under("E07"):
            claim(("procedure",), row)
    for row in ncit:
        if row.is_under("CDISC:Laboratory Test", "CDISC:Vital Signs", "CDISC:ECG Test", "CDISC:Microbiology Test"):
            claim(("test",), row)
        elif row.is_under("CDISC:Procedure", "CDISC:Method"):
            claim(("test", "procedure"), row, METHOD)
        elif row.is_under("PDQ") and _PROCEDURE.search(row.name) and "formulation" not in row.name.lower():
            claim(("procedure",), row, METHOD)


def _claim_trained(claims: Claims, corpus: Path, mesh: list[Row]) -> None:
    """Give each name the MeSH heading that BC5CDR's annotators gave it in the most abstracts."""
    by_code = {row.concept.code: row.concept for row in mesh}
    votes: dict[Key, dict[Concept, set[str]]] = defaultdict(lambda: defaultdict(set))
    for note in read_corpus(corpus).notes:
        defined = definitions(note.text, note.as_result().entities)
        for mention in note.mentions:
            name = note.text[mention.start : mention.end]
            name = " ".join(defined.get(word, word) for word in name.split())
            is_usable = len(name) > 2 if mention.label == "Chemical" else not is_abbreviation(name)
            if len(mention.codes) == 1 and mention.codes[0] in by_code and is_usable:
                named = claims.key("drug" if mention.label == "Chemical" else "disease", name)
                votes[named][by_code[mention.codes[0]]].add(note.note_id)
    for (kind, key), notes in votes.items():
        heading = max(notes, key=lambda each: len(notes[each]))
        held = claims.winner((kind, key), "MeSH")
        is_repeated = len(notes[heading]) > 1
        # Annotators read the whole abstract, and so gave `vasospasm` the heading `Vasospasm, Intracranial`.
        is_narrower = set(key.split()) < set(claims.key(kind, heading.name or "")[1].split()) - {"diseas"}
        is_own_name = bool(held) and claims.key(kind, held[0].name or "") == (kind, key)
        if not is_own_name and (is_repeated or not (held or is_narrower)):
            claims.add((kind, key), (heading,), TRAINED)


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
