"""Events made by hand, and what the tables hold."""

from contextlib import closing

from notesieve.shared.events import ResultEvent
from notesieve.sink.database import Database
from notesieve.sink.store import store


def entity(text, note_id="n1", **fields):
    return {
        "id": f"{note_id}-{text}",
        "label": "problem",
        "text": text,
        "start": 0,
        "end": len(text),
        "probability": 0.9,
        "ner_score": 0.9,
        "assertion": "present",
        "section": None,
        "attributes": [{"name": "laterality", "value": "left"}],
        "concepts": [{"system": "MeSH", "code": "D1"}],
    } | fields


def event(*found, note_id="n1", revision=1, verdict="strong", **fields):
    """Each of `found` is an entity, or its text."""
    absent = dict.fromkeys(("source", "patient_id", "note_type", "timestamp", "appends"))
    usual = {"part": 1, "parts": 1, "status": "final", "metadata": {}, "bundle": "b", "backend": "onnx"}
    return ResultEvent(
        **absent | usual | {"result_id": f"{note_id}-{revision}", "text_sha256": "0"} | fields,
        note_id=note_id,
        revision=revision,
        verdict=verdict,
        entities=[entity(each, note_id) if isinstance(each, str) else each for each in found],
    )


def stored(url, *batches):
    """Stores each list of events in a transaction of its own."""
    with closing(Database(url)) as database:
        database.prepare()
        for events in batches:
            with database.transaction() as connection:
                store(connection, events)


def query(url, sql):
    with closing(Database(url)) as database:
        database.prepare()
        with database.transaction() as connection:
            return [
                tuple(row) for row in connection.exec_driver_sql(sql.replace("%", "%%" if "postgres" in url else "%"))
            ]


def texts(url):
    """The entities' texts, sorted. It fails unless each has the attribute and the concept that `entity` gives."""
    counts = "(SELECT count(*) FROM attributes), (SELECT count(*) FROM concepts)"
    rows = query(url, f"SELECT text, {counts} FROM entities UNION ALL SELECT NULL, {counts}")
    assert rows[0][1:] == (len(rows) - 1,) * 2
    return sorted(text for text, *_ in rows if text is not None)
