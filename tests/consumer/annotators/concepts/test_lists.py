"""The written lists agree with the shipped index."""

import re
from collections import Counter

import pytest

from notesieve.consumer.annotators.concepts import Concepts
from notesieve.consumer.annotators.concepts.entity_types import type_of
from notesieve.consumer.annotators.concepts.keys import compact
from notesieve.consumer.annotators.concepts.shorthand import UNKNOWN, Lists

LISTS, CONCEPTS = Lists(), Concepts()
SECTIONS = ["drug", "regimen", "gene", "problem", "tumour", "test", "procedure"]


def meanings(section):
    return {meaning for _, meaning in LISTS.pairs(section)} - {UNKNOWN}


@pytest.mark.parametrize("section", SECTIONS)
def test_every_meaning_has_a_concept(section):
    entity_type = type_of(section) or type_of("drug")
    assert [meaning for meaning in meanings(section) if not CONCEPTS.link(entity_type, meaning)] == []


@pytest.mark.parametrize("section", SECTIONS)
def test_no_spelling_has_two_usual_meanings(section):
    usual = {(compact(spelling), meaning) for spelling, meaning in LISTS.pairs(section) if " (" not in spelling}
    assert [spelling for spelling, count in Counter(spelling for spelling, _ in usual).items() if count > 1] == []


def test_every_listed_code_exists():
    assert [code for code in meanings("ICD-10-CM") if not CONCEPTS.index.concept("ICD-10-CM", code)] == []
    assert [code for code in meanings("ICD-O-3") if not re.fullmatch(r"[89]\d{3}/[0-3]", code)] == []


def test_the_index_was_built_with_the_listed_equivalents():
    assert CONCEPTS.index.equivalents == LISTS.equivalents()
