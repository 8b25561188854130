from itertools import product

import pytest
import torch

from notesieve.consumer.ner.networks.crf import Crf
from notesieve.consumer.ner.networks.lstm import BiLstm
from notesieve.consumer.ner.networks.words import SPELLING_BYTES, Words
from notesieve.consumer.ner.tokens import SHAPE_COUNT

MASK = torch.tensor([[True, True, True, True], [True, True, False, False]])


def taggings(crf, emissions):
    """Every tagging of one row, with its probability."""
    paths = torch.tensor(list(product(range(3), repeat=len(emissions))))
    scores = emissions[torch.arange(len(emissions)), paths].sum(1) + crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    return paths, scores.softmax(0)


@torch.no_grad()
def test_the_crf_agrees_with_counting_every_tagging():
    torch.manual_seed(0)
    crf, emissions = Crf(3), 2 * torch.randn(2, 4, 3)
    crf.transitions += torch.randn(3, 3)
    tags = torch.tensor([[1, -100, 2, 0], [0, 1, -100, -100]])
    marginals, loss = crf.log_marginals(emissions, MASK).exp(), 0

    for row, length in enumerate([4, 2]):
        paths, chances = taggings(crf, emissions[row, :length])
        expected = torch.einsum("p,pst->st", chances, torch.nn.functional.one_hot(paths).float())
        torch.testing.assert_close(marginals[row, :length], expected)
        loss -= chances[((paths == tags[row, :length]) | (tags[row, :length] < 0)).all(1)].sum().log()
    assert crf.loss(emissions, MASK, tags).item() == pytest.approx(loss.item(), rel=1e-4)


@torch.no_grad()
def test_the_lstm_agrees_with_torchs_bidirectional_one_on_a_padded_row():
    ours, theirs, values = BiLstm(5, 3, 1, 0), torch.nn.LSTM(5, 3, bidirectional=True), torch.randn(2, 4, 5)
    leftwards = {f"{name}_reverse": weight for name, weight in ours.leftwards[0].state_dict().items()}
    theirs.load_state_dict(ours.rightwards[0].state_dict() | leftwards)
    torch.testing.assert_close(ours(values, MASK)[1, :2], theirs(values[1, :2])[0])


def test_a_words_spelling_joins_its_pieces_up_to_the_limit():
    rows = [[b"", b"her", b"2", b"-"], [b"x" * 20, b"y" * 20, b"pad", b"pad"]]
    pieces = torch.tensor([[list(piece.ljust(SPELLING_BYTES, b"\0")) for piece in row] for row in rows])
    words = Words.of(SHAPE_COUNT * torch.tensor([[0, 1, 0, 1], [1, 0, 0, 0]]), MASK)
    spelt = [[bytes(word).rstrip(b"\0") for word in row] for row in words.spellings(pieces).tolist()]
    assert spelt == [[b"", b"her2", b"-"], [b"x" * 20 + b"y" * 4, b"", b""]]
