"""Names of drugs and chemicals, for RxNorm and MeSH."""

import re
from collections.abc import Iterator
from pathlib import Path

from notesieve.consumer.annotators.concepts.drugs import Salts
from notesieve.consumer.annotators.concepts.keys import compact, words_of
from notesieve.consumer.annotators.concepts.merging import Found
from notesieve.consumer.annotators.concepts.shorthand import Lists
from notesieve.consumer.results import Concept
from notesieve.vocabulary.ranking import Claims, Key
from recipes.concepts.sources import Row, is_abbreviation, read

NAME, BRAND, SYNONYM, SALT, BORROWED = range(5)

# RxNorm files these under an ingredient, such as the bare antibody, that is another drug to a clinician.
_PRECISE = {
    Concept("RxNorm", "28004", "isosorbide mononitrate"): (),
    Concept("RxNorm", "1721264", "talimogene laherparepvec"): ("Imlygic",),
    Concept("RxNorm", "2267574", "fam-trastuzumab deruxtecan-nxki"): ("trastuzumab deruxtecan", "Enhertu"),
    Concept("RxNorm", "1371041", "ado-trastuzumab emtansine"): ("trastuzumab emtansine", "Kadcyla"),
}
_TWO_IN_ONE = re.compile(r" plus\b|[ -](?:duo|combo|trio|multi|hct|d|dm|pm|s)$", re.I)
_BIOSIMILAR = re.compile(r"-[a-z]{4}$")
_PLAIN_NAME = re.compile(r"(?:[\w,']{1,3}-)?[A-Za-z][a-z]{3,}(?:[ -][A-Za-z]+)?(?: \w{1,3})?")
_TRIAL_CODE = re.compile(r"[A-Z][A-Za-z]{0,4}[ -]?\d[\d -]+[A-Za-z]?")
_COMBINATION = re.compile(r"combination|,| and |/| - |protocol|regimen", re.I)


def claim_drugs(claims: Claims, folder: Path, lists: Lists, mesh: list[Row], supplementary: list[Row]) -> set[Key]:
    """Claim the names, and return those of drugs that have no code, which must not pass for misspellings."""
    salts = Salts(lists)

    def ingredients(name: str) -> Found:
        keys = (claims.key("drug", each) for each in (name, *salts.plainer(name)))
        return next(filter(None, (claims.winner(key, "RxNorm") for key in keys)), ())

    rxnorm, drugbank = read(folder, "rxnorm"), read(folder, "drugbank")
    _claim_rxnorm(claims, rxnorm)
    for row in rxnorm:
        if row.categories == ["PIN"] and (found := ingredients(_BIOSIMILAR.sub("", row.name))):
            claims.add(claims.key("drug", row.name), found, BRAND)
    by_unii = {unii: ingredients(row.name) for row in rxnorm for unii in row.refers_to("UNII:")}
    uncoded = {claims.key("drug", row.name) for row in drugbank if _PLAIN_NAME.fullmatch(row.name)}
    # Each look-up comes before any claim, so that no synonym is reached through another.
    synonyms = [
        (ingredients(row.name) or by_unii.get("".join(row.refers_to("UNII:")), ()), [row.name, *row.synonyms])
        for row in drugbank
    ]
    for found, names in synonyms:
        for name in _usable(names) if found else ():
            claims.add(claims.key("drug", name), found, SYNONYM)

    chemicals = [row for row in mesh if row.is_under("D")]
    codes = {row.concept.code for row in chemicals}
    chemicals += [row for row in supplementary if codes.intersection(row.parents) and _is_notable(row, uncoded, claims)]
    borrowed = [(ingredients(row.name), row) for row in (*chemicals, *read(folder, "canmed"))]
    for found, row in borrowed:
        is_mesh = row.concept.system == "MeSH"
        if is_mesh:
            if len(row.name) <= 48:
                claims.add(claims.key("drug", row.name), (row.concept,), NAME)
            # The heading of quetiapine is its fumarate.
            for name in salts.plainer(row.name) if found and row.categories else ():
                claims.add(claims.key("drug", name), (row.concept,), SALT)
        for name in _usable(row.synonyms, shortest=3):
            key = claims.key("drug", name)
            if is_mesh and (found or not row.is_under("D08", "D12.776", "D23") or len(name) <= 22):
                claims.add(key, (row.concept,), SYNONYM)
            # MeSH also files related drugs under one heading.
            if found and not is_abbreviation(name) and key not in uncoded and not _COMBINATION.search(name):
                claims.add(key, found, BORROWED)
    for _, names in synonyms:
        keys = [claims.key("drug", name) for name in _usable(names)]
        if len(headings := {claims.winner(key, "MeSH") for key in keys} - {()}) == 1:
            heading = headings.pop()
            for key in keys:
                claims.add(key, heading, BORROWED)
    _lend_headings(claims)
    return uncoded


def _claim_rxnorm(claims: Claims, rxnorm: list[Row]) -> None:
    by_code = {row.concept.code: row.concept for row in rxnorm if row.categories == ["IN"]}
    for concept in by_code.values():
        claims.add(claims.key("drug", concept.name or ""), (concept,), NAME)
    for concept, names in _PRECISE.items():
        for name in (concept.name or "", *names):
            claims.add(claims.key("drug", name), (concept,), NAME)
    for row in rxnorm:
        lacks_a_part = len(row.parents) == 1 and _TWO_IN_ONE.search(row.name)
        if row.parents and set(row.parents) <= by_code.keys() and len(compact(row.name)) > 2 and not lacks_a_part:
            claims.add(claims.key("drug", row.name), tuple(by_code[code] for code in sorted(row.parents)), BRAND)


def _usable(names: list[str], shortest: int = 5) -> Iterator[str]:
    """Yield the names that a person might write: no inverted entry, formula or systematic name."""
    for name in names:
        if shortest <= len(name) <= 40 and ", " not in name and len(words_of(name)) <= 5 and name.count("(") == 0:
            yield name


def _is_notable(row: Row, drugs: set[Key], claims: Claims) -> bool:
    """Tell whether a supplementary record is of a drug, or else has a name that people would write."""
    keys = [claims.key("drug", name) for name in (row.name, *row.synonyms)]
    if any(key in drugs or claims.winner(key, "RxNorm") for key in keys):
        return True
    is_plain = len(row.name) <= 24 and bool(_PLAIN_NAME.fullmatch(row.name))
    return (is_plain or any(map(_TRIAL_CODE.fullmatch, (row.name, *row.synonyms)))) and not re.search(
        r"protein|peptide|antigen|ase\b|factor", row.name
    )


def _lend_headings(claims: Claims) -> None:
    """Give brands and other names of a single drug the MeSH heading of its ingredient."""
    names = claims.settled()
    headings: dict[Concept, Found] = {}
    for key in names:
        for ingredient in claims.winner(key, "RxNorm"):
            if heading := claims.winner(claims.key("drug", ingredient.name or ""), "MeSH"):
                headings[ingredient] = heading
    for key in names:
        if (found := claims.winner(key, "RxNorm")) and all(each in headings for each in found):
            claims.add(key, tuple(dict.fromkeys(headings[each][0] for each in found)), BORROWED + 1)
