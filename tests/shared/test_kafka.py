import pytest

from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Note
from notesieve.shared.kafka import create_consumer, create_producer, user_properties
from notesieve.shared.keys import identity_key, note_key
from notesieve.shared.settings import KafkaSettings


@pytest.mark.parametrize(
    "override",
    [
        "isolation.level=read_uncommitted",
        "consumer.enable.auto.commit=true",
        "auto.offset.reset=latest",
        "topic.auto.offset.reset=latest",
        "group.id=mine",
        "acks=1",
        "producer.request.required.acks=0",
        "transactional.id=mine",
    ],
)
def test_a_property_that_would_break_the_guarantee_is_refused(nowhere, override):
    settings = nowhere.settings(kafka=dict([override.split("=")]))
    with pytest.raises(ConfigError, match="can't be changed"):
        create_consumer(settings, "group").close()
        create_producer(settings)


def test_a_prefixed_property_goes_to_one_client_and_wins_there():
    settings = KafkaSettings(kafka={"consumer.client.id": "reader", "client.id": "any"})
    assert user_properties(settings, "consumer") == {"client.id": "reader"}
    assert user_properties(settings, "producer") == {"client.id": "any"}


def test_no_two_identities_share_a_key():
    identities = [(None, "a/b"), ("a", "b"), ("a/", "b"), ("a", "/b"), ("null", "a/b"), ('a","', "b")]
    assert len({identity_key(*identity) for identity in identities}) == len(identities)


def test_a_note_is_keyed_by_its_patient_or_else_by_its_identity():
    assert note_key(Note(note_id="n", text="", patient_id="p")) == b"p"
    assert note_key(Note(note_id="n", text="", source="s")) == b'["s","n"]'


@pytest.mark.kafka
def test_a_key_lands_on_the_partition_that_a_java_client_would_choose(bare_kafka):
    # Kafka's own tests give murmur2("21") as -973932308 and murmur2("foobar") as -790332482.
    kafka = bare_kafka.create_topics(partitions=7)
    for key in ("21", "foobar"):
        kafka.send([b"x"], key=key)
    placed = {record.key(): record.partition() for record in kafka.records(kafka.settings().notes_topic)}
    assert placed == {b"21": (-973932308 & 0x7FFFFFFF) % 7, b"foobar": (-790332482 & 0x7FFFFFFF) % 7}
