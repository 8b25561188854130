import pytest

from tests.support.workers import Fleet, note


@pytest.mark.kafka
def test_a_worker_takes_up_changed_terms_and_refuses_faulty_ones(kafka, tmp_path):
    terms = tmp_path / "terms.csv"

    def write(rows):
        (tmp_path / "next").write_text(f"text,label\n{rows}\n")
        (tmp_path / "next").replace(terms)

    def serve(name):
        kafka.send([note(name, "Seen at zorbix today.")])
        fleet.drain()

    write("zorbix,medication")
    with Fleet(kafka, tmp_path, NOTESIEVE_TERMS=str(terms), NOTESIEVE_AUDIT_STRONG_RATE="1") as fleet:
        worker = fleet.start()
        serve("first")
        write("zorbix,no such type")
        fleet.until(lambda: worker.logged("bundle_refused"))
        serve("second")
        write("zorbix,test")
        fleet.until(lambda: len(worker.logged("bundle_serving")) == 2)
        serve("third")
    events = {event["note_id"]: event for event in kafka.events(kafka.settings().strong_topic)}
    first, second, third = (events[name] for name in ("first", "second", "third"))
    assert [event["entities"][0]["label"] for event in (first, second, third)] == ["medication", "medication", "test"]
    assert first["annotators"] == second["annotators"] != third["annotators"]
    assert kafka.events(kafka.settings().audit_topic) == []
    assert "zorbix" not in worker.log
