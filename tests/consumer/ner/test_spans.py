from itertools import pairwise, product

import numpy as np
import pytest

from notesieve.consumer.arrays import bounds_of
from notesieve.consumer.ner.spans import best_tags, decode
from notesieve.consumer.ner.tags import TagSet
from notesieve.consumer.ner.tokens import Tokens
from notesieve.shared.errors import BundleError


def allowed(tags):
    return all(tag % 2 or not tag or before in (tag - 1, tag) for before, tag in zip((0, *tags), tags, strict=False))


def test_decoding_finds_the_best_tagging_that_a_search_of_all_finds():
    rng = np.random.default_rng(0)
    bounds = bounds_of(rng.integers(0, 6, 60))
    probabilities = rng.dirichlet(np.ones(5) / 2, bounds[-1]).astype(np.float32)
    found = best_tags(probabilities, bounds)
    assert (found != probabilities.argmax(axis=1)).any()
    for start, stop in pairwise(bounds):
        rows = probabilities[start:stop]
        candidates = filter(allowed, product(range(5), repeat=stop - start))
        best = max(candidates, key=lambda tags: np.prod([row[tag] for row, tag in zip(rows, tags, strict=True)]))
        assert tuple(found[start:stop]) == best


@pytest.mark.parametrize(
    "tags",
    [
        "B-drug I-drug O B-gene B-drug | B-drug",
        "B-drug E-drug O S-gene S-drug | S-drug",
        "B-drug L-drug O U-gene U-drug | U-drug",
        "I-drug I-drug O I-gene I-drug | I-drug",
        "drug drug O gene drug | drug",
    ],
    ids=["BIO", "BIOES", "BILOU", "IO", "bare"],
)
def test_every_tag_set_gives_the_same_spans(tags):
    tags = tags.replace("| ", "").split()
    names = sorted(set(tags))
    word = np.arange(6)
    tokens = Tokens(word, word, np.array([0, 5, 6]), word >= 0, word >= 0, word < 0, word, word + 1)
    tag_set = TagSet.of(names)
    logits = 9 * np.eye(len(names))[[names.index(tag) for tag in tags]]

    probabilities = tag_set.probabilities(logits.astype(np.float16), tokens)
    spans = decode(probabilities, tokens)

    assert probabilities.dtype == np.float32
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-6)
    found = [(tag_set.labels[label], *place) for label, *place in zip(spans.label, spans.start, spans.end, strict=True)]
    assert found == [("drug", 0, 2), ("gene", 3, 4), ("drug", 4, 5), ("drug", 5, 6)]


def test_a_model_with_no_o_tag_is_refused():
    with pytest.raises(BundleError, match="not an NER model"):
        TagSet.of(["LABEL_0", "LABEL_1"])
