import pytest

from tests.support.feeds import cda
from tests.support.workers import drain


@pytest.mark.kafka
def test_a_new_version_retracts_the_one_that_came_in_an_earlier_record(kafka, pipeline):
    def version(number):
        return cda("Gout.", f'<setId root="1.2.4"/><versionNumber value="{number}"/>').replace("c1", f"v{number}")

    kafka.send([version(1).encode(), version(2).encode()], key=b"p1")
    drain(kafka, pipeline)
    events = sorted(kafka.events(kafka.settings().strong_topic), key=lambda event: event["revision"])
    assert {event["note_id"]: event["status"] for event in events} == {"v1": "retracted", "v2": "final"}
