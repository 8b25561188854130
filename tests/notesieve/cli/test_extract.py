import json
import os
import pty
from pathlib import Path

import pytest

from notesieve.consumer.events import encode, result_events
from notesieve.consumer.pool.child import Child
from notesieve.extracting import extract_notes
from notesieve.inputs import Inputs
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Note
from notesieve.shared.settings import Settings
from tests.support.commands import finished, json_lines, started

NOTE = {"note_id": "n1", "text": "🙂 She takes tamoxifen. No pneumonia.", "revision": 7}


def test_a_pipe_gets_the_workers_events_in_utf8_whatever_the_locale(pipeline):
    run = finished("extract", "-", "--include-text", stdin=json_lines(NOTE), environment={"PYTHONIOENCODING": "ascii"})
    (result,) = pipeline.process([Note(**NOTE)]).results
    events = result_events(
        result, bundle=pipeline.bundle.id, backend=pipeline.backend, timestamp_ms=0, include_text=True
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.encode().splitlines() == [part for event in events for part in encode(event, 900_000)]
    assert [(each.text, each.assertion) for each in events[0].entities] == [
        ("tamoxifen", "present"),
        ("pneumonia", "absent"),
    ]


def test_a_bad_row_costs_only_itself_and_shows_in_the_exit_status():
    retraction = {"note_id": "n1", "status": "retracted"}
    run = finished("extract", "-", stdin=json_lines(NOTE) + b'{"note_id": "secret\n' + json_lines(retraction))
    events = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(each["status"], each["revision"]) for each in events] == [("final", 7)] * 2 + [("retracted", 7)] * 2
    assert run.returncode == 1
    assert "line 2" in run.stderr
    assert "secret" not in run.stderr


def test_a_slow_pipe_is_answered_before_it_ends_and_a_closed_one_ends_quietly():
    with started("extract", "-") as process:
        process.stdin.write(json_lines(NOTE, NOTE))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["note_id"] == "n1"
        process.stdout.close()
        process.stdin.write(json_lines(NOTE))
        process.stdin.flush()
        assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error():
    with Path("/dev/full").open("wb") as full:
        run = finished("extract", "-", stdin=json_lines(NOTE), stdout=full)
    assert (run.returncode, run.stderr) == (1, "notesieve: can't write the output: No space left on device\n")


def test_a_terminal_gets_cards():
    screen, terminal = pty.openpty()
    run = finished("extract", "-", stdin=json_lines(NOTE), stdout=terminal)
    page = os.read(screen, 65_536).decode()
    os.close(terminal)
    os.close(screen)
    assert run.returncode == 0
    assert "medication" in page
    assert "result_id" not in page


def test_a_note_that_breaks_the_pipeline_costs_only_itself(pipeline, tmp_path, monkeypatch, capsys):
    process = pipeline.process

    def breaking(notes, _stopwatch=None):
        if any(note.text == "poison" for note in notes):
            raise ValueError("poison")
        return process(notes)

    monkeypatch.setattr(pipeline, "process", breaking)
    monkeypatch.setattr("notesieve.extracting.load_pipeline", lambda _: pipeline)
    path = tmp_path / "notes.jsonl"
    path.write_bytes(json_lines(NOTE, {"note_id": "n2", "text": "poison"}, NOTE | {"note_id": "n3"}))
    with pytest.raises(NotesieveError, match="1 gave no result"):
        extract_notes(Settings(), Inputs([path]), as_json=True, from_stdin=False)
    out, err = capsys.readouterr()
    assert [json.loads(line)["note_id"] for line in out.splitlines()] == ["n1", "n1", "n3", "n3"]
    assert "note 2: the pipeline raised ValueError" in err
    assert "poison" not in err


@pytest.mark.parametrize("as_json", [True, False])
def test_children_change_no_byte_of_the_output(pipeline, tmp_path, monkeypatch, capsys, as_json):
    started_children = []
    monkeypatch.setattr("notesieve.extracting.load_pipeline", lambda _: pipeline)
    monkeypatch.setattr("notesieve.extracting.BATCH_CHARACTERS", 300)
    monkeypatch.setattr("notesieve.consumer.pool.sizes._LEAST_CHARACTERS", 1)
    monkeypatch.setattr("notesieve.consumer.pool.Child", lambda *given: started_children.append(1) or Child(*given))
    path = tmp_path / "notes.jsonl"
    notes = ({"note_id": f"n{n}", "text": NOTE["text"] * 3, "revision": n if n % 3 == 0 else None} for n in range(7))
    path.write_bytes(json_lines(*notes))
    outputs = []
    for processes in (1, 2):
        extract_notes(Settings(processes=processes), Inputs([path]), as_json=as_json, from_stdin=False)
        outputs.append(capsys.readouterr().out)
    assert len(started_children) == 2
    assert "n6" in outputs[0]
    assert outputs[0] == outputs[1]
