"""Names of problems and tumours, for MeSH, Mondo, NCIt, OncoTree, ICD-O-3 and ICD-10-CM."""

import re
from collections import defaultdict
from pathlib import Path

from notesieve.consumer.annotators.concepts.keys import bag, words_of
from notesieve.consumer.annotators.concepts.shorthand import Lists
from notesieve.consumer.results import Concept
from notesieve.vocabulary.ranking import Claims, Key
from recipes.concepts.sources import Row, is_abbreviation, read

NAME, SYNONYM, REFERRED, REFERRED_BY_SYNONYM, INDIRECT = range(5)

_ASIDE = re.compile(
    r"\s*[(\[][^)\]]*[)\]]|,? not (?:otherwise specified|elsewhere classified)"
    r"|,? (?:site|organism) (?:not |un)specified|, unspecified \w+$",
    re.I,
)
_MALIGNANT = re.compile(r"carcinoma|sarcoma|lymphoma|leukemia|malignant", re.I)
_NOT_INVASIVE = re.compile(r"in situ|non-?in|intra|stage 0|potential", re.I)
_MOST_WORDS = 7


def claim_diseases(
    claims: Claims, folder: Path, lists: Lists, mesh: list[Row], supplementary: list[Row]
) -> list[Concept]:
    """Claim the names, and return the ICD-10-CM concepts that the written lists reach by code."""
    headings = [row for row in mesh if row.is_under("C", "F03", "F01.145.126", "F01.700.750")]
    codes = {row.concept.code for row in headings}
    headings += [row for row in supplementary if codes.intersection(row.parents)]
    ncit = [row for row in read(folder, "ncit_partial") if row.is_under("GDC:primary_diagnosis", "GDC:morphology")]
    # A plain `Adenocarcinoma, NOS` is filed under cancers of unknown primary, which a note seldom means.
    oncotree = [row for row in read(folder, "oncotree") if row.parents not in ([], ["TISSUE"], ["CUP"])]
    icd, mondo = read(folder, "icd10cm"), read(folder, "mondo")
    known = {(row.concept.system, row.concept.code): row.concept for row in (*headings, *ncit, *oncotree, *icd)}
    organs = set(bag(lists.words("sites"), claims.equivalents).split())

    for row in headings:
        for key, rank in _keys(claims, row, set()):
            # A supplementary record is of a rare disease, and often lists a common one's name.
            if row.categories or " " in key[1] or rank == NAME:
                claims.add(key, (row.concept,), rank if row.categories else rank + SYNONYM)
    for row in (*ncit, *oncotree, *mondo):
        referred = _referred(row, known)
        for key, rank in _keys(claims, row, organs):
            if row.concept.system == "Mondo" and not _is_trusted(claims, row, key, rank):
                continue
            claims.add(key, (row.concept,), rank)
            for concept in referred:
                claims.add(key, (concept,), REFERRED if rank == NAME else REFERRED_BY_SYNONYM)
    by_ncit = defaultdict(list)
    for row in oncotree:
        for code in row.refers_to("NCIT:"):
            by_ncit[code].append(row.concept)
    for key, found in claims.settled().items():
        for concept in (each for own in found if own.system == "NCIt" for each in by_ncit[own.code]):
            claims.add(key, (concept,), INDIRECT)
    _claim_icd(claims, icd)
    return [row.concept for row in icd if _is_listable(row)]


def _keys(claims: Claims, row: Row, organs: set[str]) -> list[tuple[Key, int]]:
    own = claims.key("disease", _ASIDE.sub("", row.name) if row.concept.system != "MeSH" else row.name)
    keys = [(own, NAME)]
    has_organ = not organs.isdisjoint(own[1].split()) and bool(
        re.search(r"oma\b|cancer|tumor|neoplasm", row.name.lower())
    )
    for name in row.synonyms:
        key = claims.key("disease", name)
        # `ductal adenocarcinoma` is listed under the breast, but is as often of the pancreas.
        lacks_organ = has_organ and " " in key[1] and organs.isdisjoint(key[1].split())
        if not is_abbreviation(name) and not lacks_organ and not (name.isupper() and " " not in name):
            keys.append((key, SYNONYM))
    return [(key, rank) for key, rank in keys if len(key[1].split()) <= _MOST_WORDS]


def _is_trusted(claims: Claims, row: Row, key: Key, rank: int) -> bool:
    """Tell whether a name of Mondo's is exact. Rare inherited diseases list their symptoms as synonyms."""
    is_shared = any(row.refers_to(prefix) for prefix in ("MESH:", "NCIT:", "ICD10CM:"))
    if rank == NAME:
        return is_shared or len(key[1].split()) <= 4
    heading, own = claims.winner(key, "MeSH"), row.refers_to("MESH:")
    if heading and own:
        return heading[0].code in own
    return is_shared and not (heading and row.refers_to("OMIM:"))


def _referred(row: Row, known: dict[tuple[str, str], Concept]) -> list[Concept]:
    """Return the concepts of other systems that a row is the same as, where it names just one."""
    referred = []
    for prefix, system in (("MESH:", "MeSH"), ("NCIT:", "NCIt"), ("ONCOTREE:", "OncoTree"), ("ICD10CM:", "ICD-10-CM")):
        if len(codes := row.refers_to(prefix)) == 1 and "-" not in codes[0]:
            if system == "NCIt" and row.concept.system == "Mondo":
                # The part of NCIt at hand lacks most diseases, and so their names.
                known.setdefault((system, codes[0]), Concept(system, codes[0], row.name))
            referred += [known[system, codes[0]]] if (system, codes[0]) in known else []
    if len(codes := row.refers_to("ICDO:")) == 1 and re.fullmatch(r"\d{4}/[0-3]", codes[0]):
        is_invasive = _MALIGNANT.search(row.name) and not _NOT_INVASIVE.search(row.name)
        if (codes[0].endswith("/3") or not is_invasive) and not codes[0].startswith(("8000", "8001", "8011")):
            referred.append(Concept("ICD-O-3", codes[0], None))
    return referred


def _is_listable(row: Row) -> bool:
    return "-" not in row.concept.code and row.concept.code[0].isalpha() and row.concept.code[0] not in "VWXY"


def _claim_icd(claims: Claims, icd: list[Row]) -> None:
    """Claim each name for the most exact code that has it: `Asthma` is J45, and `Asthma NOS` is J45.909."""
    claimed: dict[Key, dict[Concept, int]] = defaultdict(dict)
    for row in filter(_is_listable, icd):
        # Elsewhere a term is true only under its chapter's heading, such as pregnancy, or is a manifestation.
        has_terms = row.concept.code[0] not in "OPZ" and "elsewhere" not in row.name.replace("not elsewhere", "")
        for name in (row.name, *(row.synonyms if has_terms else ())):
            plain = _ASIDE.sub("", name)
            if len(words_of(plain)) <= _MOST_WORDS - 1 and not is_abbreviation(plain) and "other" not in plain.lower():
                claimed[claims.key("disease", plain)].setdefault(row.concept, NAME if name is row.name else SYNONYM)
    for key, ranks in claimed.items():
        for concept, rank in ranks.items():
            if not any(other is not concept and other.code.startswith(concept.code) for other in ranks):
                claims.add(key, (concept,), rank)
