import csv
from datetime import datetime

import pyarrow.parquet
import pytest

from notesieve.shared.errors import ConfigError
from notesieve.sink.flat import COLUMNS, write_flat
from tests.support.tables import entity, event


def read_csv(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def test_only_the_results_that_stand_are_written_with_each_note_s_entities_in_order(tmp_path):
    events = [
        *(event("old"), event("withdrawn", note_id="n2")),
        *(event(entity("second", start=9), revision=3), event("first", revision=3, verdict="weak")),
        *(event("late", revision=2), event(note_id="n2", status="retracted")),
    ]
    assert write_flat(events, tmp_path / "out.csv") == 2
    rows = read_csv(tmp_path / "out.csv")
    assert [(row["text"], row["verdict"]) for row in rows] == [("first", "weak"), ("second", "strong")]
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "a;=1+1", "a\n=1"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_expects(tmp_path, text, delimiter):
    found = entity(text, attributes=[{"name": "value", "value": text}])
    write_flat([event(found, note_id=text, patient_id=text)], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]
    assert read_csv(tmp_path / "out.csv")[0]["text"].replace("'", "") == text


def test_parquet_has_typed_columns_and_the_text_as_it_is(tmp_path):
    attributes = [{"name": "value", "value": "-2 mm", "number": -2, "unit": "mm"}]
    attributes += [{"name": "variant", "value": each} for each in ("L858R", "T790M")]
    found = event(entity("=EGFR", attributes=attributes), timestamp="2026-01-05T10:00:00Z", summary={"group": "IV"})
    write_flat([found], tmp_path / "out.parquet")
    (row,) = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert row.items() >= {"text": "=EGFR", "number": -2.0, "variant": "L858R | T790M", "end": 5}.items()
    assert row.items() >= {"timestamp": datetime(2026, 1, 5, 10), "summary_stage_group": "IV"}.items()
    assert row["concept_codes"] == "MeSH D1"


def test_a_file_with_no_rows_has_its_columns(tmp_path):
    write_flat([], tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").column_names == list(COLUMNS)


def test_a_run_that_fails_leaves_the_old_file(tmp_path):
    def events():
        yield event("a")
        raise ConfigError("the bundle is missing")

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(ConfigError):
        write_flat(events(), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
