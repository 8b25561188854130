import errno
import os
import signal
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from notesieve.consumer import pool as pool_module
from notesieve.consumer.ner.backends.cores import usable_memory
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.pool import Pool, Stamped, child, sizes
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.errors import Stopped
from notesieve.shared.errors import BackendError, NotesieveError
from notesieve.shared.events import Note
from notesieve.shared.settings import Settings
from tests.support import jobs

GIB = 2**30
TEXT = "Patient Zebulon takes tamoxifen 20 mg. No pneumonia. [SEP] HER2 is positive."


def stamped(*ids, text=TEXT):
    return [Stamped(Note(note_id=str(name), text=f"{text} Day {name}."), 0) for name in ids]


@pytest.fixture
def children():
    """Lists the processes that the test has started."""
    before = set(psutil.Process().children())
    return lambda: set(psutil.Process().children()) - before


@pytest.fixture
def pool(pipeline, children, monkeypatch):
    monkeypatch.setattr(sizes, "_LEAST_CHARACTERS", 1)
    with closing(Pool(pipeline, Settings(processes=2))) as pool:
        yield pool
    assert not children()


def test_children_give_the_main_processs_results_in_order_and_outlive_signals(pool, pipeline, children, monkeypatch):
    monkeypatch.setattr(pool_module, "LONG_CHARACTERS", 500)
    notes = [*stamped(*range(9)), *stamped("long", text=TEXT * 9), *stamped(*range(9, 18))]
    pool.start()
    for process in children():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            process.send_signal(number)
    watch, misses = Stopwatch(), pipeline.cache.misses
    shares = list(pool.map(jobs.results, notes, watch))
    alone = pipeline.process([each.note for each in notes])

    assert tuple(result for _, results in shares for result in results) == alone.results
    assert alone.cache_misses == 0 < pipeline.cache.misses - misses
    assert {pid for pid, _ in shares} == {os.getpid(), *(process.pid for process in children())}
    assert [result.note.note_id for pid, results in shares for result in results if pid == os.getpid()] == ["long"]
    assert all(watch.seconds[stage] > 0 for stage in ("tokenize", "encode", "concepts"))
    assert [pid for pid, _ in pool.map(jobs.results, notes, watch, here=True)] == [os.getpid()]


@pytest.mark.parametrize(
    ("fault", "why"), [("KILL", "killed by signal 9"), ("RAISE", "ended with status 1"), ("BACKEND", "off the bus")]
)
def test_a_childs_end_is_a_fault_of_the_runtime_and_quotes_no_note(capfd, pool, fault, why):
    pool.start()
    with pytest.raises(BackendError, match=why):
        list(pool.map(jobs.struck, stamped("sound", fault), Stopwatch()))
    logged = capfd.readouterr().err
    assert ("ValueError" in logged) == (fault == "RAISE")
    assert "Zebulon" not in logged


def test_a_stop_is_heard_while_a_child_hangs(pool):
    def stop():
        raise Stopped

    pool.start()
    with pytest.raises(Stopped):
        list(pool.map(jobs.struck, stamped("SPIN", "sound"), Stopwatch(stop)))


def test_children_that_read_other_terms_are_refused_and_a_default_pool_does_without(tmp_path, children, monkeypatch):
    monkeypatch.setattr(pool_module, "default_processes", lambda *_, **__: 2)
    monkeypatch.setattr(sizes, "_LEAST_CHARACTERS", 1)
    terms = tmp_path / "terms.csv"
    terms.write_text("text,label\nzorbix,medication\n")
    pipeline = Pipeline.load(device="cpu", terms=terms)
    terms.write_text("text,label\nzorbix,test\n")
    with pytest.raises(NotesieveError, match="changed while they were read"):
        Pool(pipeline, Settings(processes=2, terms=terms)).start()
    by_default = Pool(pipeline, Settings(terms=terms))
    by_default.start()
    assert not children()
    assert [pid for pid, _ in by_default.map(jobs.results, stamped(1, 2), Stopwatch())] == [os.getpid()]


def test_files_that_came_through_a_pipe_start_no_child_to_wait_on_it(pipeline, tmp_path, children):
    os.mkfifo(tmp_path / "rules.toml")
    for piped in ({"context_rules": tmp_path / "rules.toml"}, {"terms": Path("/dev/stdin")}):
        with pytest.raises(NotesieveError, match=f"can't read {next(iter(piped))} from a pipe"):
            Pool(pipeline, Settings(processes=2, **piped)).start()
    assert not children()


def test_a_connection_that_fails_while_its_child_lives_is_no_hang(pool, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOBUFS, "No buffer space available")

    pool.start()
    monkeypatch.setattr(child, "_EXIT_SECONDS", 0.1)
    monkeypatch.setattr(child.Connection, "send", fail)
    with pytest.raises(BackendError, match="connection to a child process failed"):
        list(pool.map(jobs.results, stamped(1, 2), Stopwatch()))


@pytest.mark.parametrize(
    ("cores", "on_gpu", "memory", "processes"),
    [
        (2, False, 64 * GIB, 1),
        (3, False, 64 * GIB, 1),
        (8, False, 64 * GIB, 4),
        (4, False, 10**9, 1),
        (16, False, 2 * GIB, 2),
        (16, True, 64 * GIB, 16),
        (16, True, 8 * GIB, 14),
    ],
)
def test_the_default_size_follows_the_device_the_cores_and_the_memory(monkeypatch, cores, on_gpu, memory, processes):
    monkeypatch.setattr(sizes, "usable_memory", lambda: memory)
    assert sizes.default_processes(cores, on_gpu=on_gpu) == processes


@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_containers_limit_bounds_the_usable_memory(tmp_path, name):
    (tmp_path / "memory").mkdir()
    (tmp_path / name).write_text("max\n")
    assert usable_memory(tmp_path) > 4096
    (tmp_path / name).write_text("4096\n")
    assert usable_memory(tmp_path) == 4096


def test_shares_take_every_note_once_shrink_and_leave_a_long_note_alone():
    lengths = [0, sizes.LONG_CHARACTERS + 1, 0, *[4000] * 1000]
    cut = list(sizes.shares(lengths, children=4))
    assert [at for share in cut for at in range(len(lengths))[share]] == list(range(len(lengths)))
    assert cut[1] == slice(1, 2)
    taken = [sum(lengths[share]) for share in cut[2:]]
    assert taken == sorted(taken, reverse=True)
    assert taken[-1] * 10 < taken[0] <= sizes.LONG_CHARACTERS
    assert list(sizes.shares([], children=4)) == []
