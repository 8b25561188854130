from dataclasses import replace

from notesieve.consumer.results import Concept, Entity
from notesieve.corpora import Mention
from notesieve.vocabulary.score import ConceptScore, score_concepts


def pair(text, label, *given, **truth):
    concepts = tuple(Concept(system, code, None) for system, code in given)
    return Mention(0, len(text), label, **truth), replace(Entity.given(text, 0, len(text), label), concepts=concepts)


def test_drugs_and_genes_are_scored_by_their_meaning_or_their_own_name():
    scores = score_concepts(
        [
            pair("ASA", "medication", ("RxNorm", "1191"), means="aspirin"),
            pair("Aspirin", "medication", ("RxNorm", "161")),
            pair("aspirin", "medication", ("MeSH", "D001241")),
            pair("FOLFOX", "medication", ("RxNorm", "4492")),
            pair("HER2", "biomarker", ("HGNC", "HGNC:3430"), means="ERBB2"),
            pair("CP", "problem", means="chest pain"),
        ]
    )
    assert scores == {("biomarker", "HGNC"): ConceptScore(1, 1, 1), ("medication", "RxNorm"): ConceptScore(3, 2, 1)}
    assert (scores["medication", "RxNorm"].precision, scores["medication", "RxNorm"].recall) == (1 / 2, 1 / 3)


def test_any_of_a_mentions_mesh_codes_is_right():
    pairs = [
        pair("renal and hepatic failure", "Disease", ("MeSH", "D017093"), codes=("D051437", "MESH:D017093")),
        pair("fever", "Disease", ("MeSH", "D000001"), codes=("D005334",)),
        pair("fever", "Disease", ("MeSH", "D005334")),
    ]
    assert score_concepts(pairs) == {("Disease", "MeSH"): ConceptScore(2, 2, 1)}


def test_precision_is_unknown_where_nothing_was_coded():
    score = ConceptScore(labelled=3, linked=0, right=0)
    assert (score.precision, score.recall) == (None, 0)
