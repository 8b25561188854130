"""One thread calls the back end, so that neither the cache nor a GPU ever has two callers."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from notesieve.consumer.arrays import Floats, Ints, bounds_of
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.slices import sliced_windows
from notesieve.consumer.ner.windows import Windows
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.errors import BackendError


class Encoder:
    def __init__(self, backend: Backend, tags: int, batch_tokens: int) -> None:
        self._backend, self._tags, self._batch_tokens = backend, tags, batch_tokens
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="backend")
        self._waiting: deque[tuple[Windows, Future[Floats]]] = deque()

    def start(self, windows: Windows, positions: Ints, stopwatch: Stopwatch) -> Future[Floats]:
        """Starts on a chunk's windows, however many. The future holds the logits at `positions`."""
        return self._thread.submit(self._encode_in_slices, windows, positions, stopwatch)

    def logits(self, windows: Windows, stopwatch: Stopwatch) -> Floats:
        """Many threads may ask at once. All the windows that come while the back end is busy meet in its next call."""
        answer: Future[Floats] = Future()
        self._waiting.append((windows, answer))
        self._thread.submit(self._encode_waiting, stopwatch)
        return answer.result()

    def _encode_in_slices(self, windows: Windows, positions: Ints, stopwatch: Stopwatch) -> Floats:
        logits = np.empty((len(positions), self._tags), dtype=np.float32)
        for some, start in sliced_windows(windows, self._batch_tokens):
            first, stop = np.searchsorted(positions, [start, start + len(some.ids)])
            logits[first:stop] = self._encode(some, stopwatch)[positions[first:stop] - start]
        return logits

    def _encode_waiting(self, stopwatch: Stopwatch) -> None:
        if not self._waiting:  # an earlier call took them along
            return
        parts, answers = zip(*[self._waiting.popleft() for _ in range(len(self._waiting))], strict=True)
        try:
            logits = self._encode(_joined(parts), stopwatch)
        except BaseException as error:  # a checkpoint's too, or the askers would wait for ever
            for answer in answers:
                answer.set_exception(error)
            return
        cuts = np.cumsum([len(part.ids) for part in parts[:-1]], dtype=np.int64)
        for answer, own in zip(answers, np.split(logits, cuts), strict=True):
            answer.set_result(own)

    def _encode(self, windows: Windows, stopwatch: Stopwatch) -> Floats:
        with stopwatch.stage("encode"):
            try:
                logits = self._backend.logits(windows)
            except Exception as error:  # it gets only valid ids in short windows, so no note is to blame
                raise BackendError(f"the {self._backend.name} back end failed: {type(error).__name__}") from error
            if not np.isfinite(logits).all():
                raise BackendError(f"the {self._backend.name} back end gave logits that are not finite")
            return logits


def _joined(parts: Sequence[Windows]) -> Windows:
    return Windows(
        ids=np.concatenate([part.ids for part in parts]),
        types=np.concatenate([part.types for part in parts]),
        bounds=bounds_of(np.concatenate([part.lengths for part in parts])),
    )
