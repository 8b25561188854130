import csv
import json

import pytest

from tests.support.commands import finished, json_lines
from tests.support.tables import query

NOTES = json_lines(
    {"note_id": "kept", "patient_id": "p1", "revision": 1, "text": "She has a cough."},
    {"note_id": "gone", "patient_id": "p2", "revision": 1, "text": "He takes aspirin."},
    {"note_id": "kept", "patient_id": "p1", "revision": 2, "text": "She takes tamoxifen 20 mg daily for pneumonia."},
    {"note_id": "gone", "revision": 2, "status": "retracted"},
)


def test_the_tables_and_the_csv_hold_the_printed_entities_that_stand(tmp_path):
    (notes := tmp_path / "notes.jsonl").write_bytes(NOTES)
    url = f"sqlite:///{tmp_path}/notes.db"
    events = map(json.loads, finished("extract", notes).stdout.splitlines())
    printed = {entity["id"] for event in events if event["revision"] == 2 for entity in event["entities"]}
    for destination in (url, tmp_path / "out.csv"):
        done = finished("extract", notes, "--to", destination)
        assert (done.returncode, done.stdout) == (0, "") and "4 notes read" in done.stderr
    assert printed and {row[0] for row in query(url, "SELECT entity_id FROM entities")} == printed
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["entity_id"] for row in csv.DictReader(file)} == printed

    again = finished("extract", "-", "--to", url, stdin=NOTES.splitlines()[1])
    assert "the tables hold a later revision: 1" in again.stderr
    assert query(url, "SELECT note_id, patient_id FROM notes") == [("kept", "p1")]


@pytest.mark.parametrize(("name", "cause"), [("out.xlsx", "FILE.csv or FILE.parquet"), ("notes.csv", "overwritten")])
def test_a_wrong_destination_is_refused(tmp_path, name, cause):
    (notes := tmp_path / "notes.csv").write_text("note_id,text\n1,Cough.\n")
    done = finished("extract", notes, "--to", tmp_path / name)
    assert done.returncode == 2 and cause in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["note_id,text\n1,Cough.\n"]
