import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from notesieve.consumer.ner.encoder import Encoder
from notesieve.consumer.ner.recognizer import Recognizer
from notesieve.consumer.ner.windows import Windows
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.errors import BackendError
from tests.support.kafka import wait_for


class Echo:
    """Gives each position its id as every logit, once its gate is open."""

    name = "echo"

    def __init__(self, tags=1):
        self.tags, self.calls, self.gate = tags, [], threading.Event()

    def logits(self, windows):
        self.calls.append(windows)
        self.gate.wait()
        return np.repeat(windows.ids[:, None], self.tags, axis=1).astype(np.float32)


def ask_while_busy(backend, *requests):
    """The first request keeps the back end busy until the others wait."""
    encoder = Encoder(backend, tags=1, batch_tokens=0)
    first, *others = (Windows(np.array(ids), np.zeros(len(ids), int), np.array([0, len(ids)])) for ids in requests)
    with ThreadPoolExecutor(len(requests)) as threads:
        answers = [threads.submit(encoder.logits, first, Stopwatch())]
        wait_for(lambda: backend.calls)
        answers += [threads.submit(encoder.logits, windows, Stopwatch()) for windows in others]
        wait_for(lambda: len(encoder._waiting) == len(others))
        backend.gate.set()
    return answers


def test_windows_that_wait_together_meet_in_one_call_and_each_asker_gets_its_own():
    backend, requests = Echo(), ([1], [2, 3], [4, 5, 6])
    answers = ask_while_busy(backend, *requests)
    assert [answer.result()[:, 0].tolist() for answer in answers] == list(requests)
    assert [sorted(call.lengths) for call in backend.calls] == [[1], [2, 3]]


def test_a_failed_call_fails_for_every_asker_in_it():
    sound, *failed = ask_while_busy(Echo(), [1], [2], [np.nan])
    assert sound.exception() is None
    assert [type(answer.exception()) for answer in failed] == [BackendError] * 2


@pytest.mark.parametrize(("batch_tokens", "in_one_call"), [(0, False), (100_000, True)])
def test_a_large_batch_tokens_is_filled(pipeline, batch_tokens, in_one_call):
    backend = Echo(len(pipeline.bundle.model.tags.columns))
    backend.gate.set()
    texts = ["She has no pain in the arm. " * 100] * 60
    list(Recognizer(pipeline.bundle.model, backend, batch_tokens).predict(texts, Stopwatch()))
    assert (len(backend.calls) == 1) == in_one_call
