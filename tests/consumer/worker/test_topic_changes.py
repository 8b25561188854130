import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from notesieve.consumer.worker import running
from notesieve.consumer.worker.quarantine import Mark
from notesieve.shared.kafka import create_admin, create_consumer
from tests.support.kafka import wait_for
from tests.support.workers import drain, drained, note

pytestmark = pytest.mark.kafka


def send(kafka, prefix, number, partition=0):
    names = [f"{prefix}-{index}" for index in range(number)]
    kafka.send([note(name, "Gout.") for name in names], partition=partition)
    return names


def served(kafka):
    return [event["note_id"] for event in kafka.events(kafka.settings().strong_topic)]


@pytest.mark.parametrize("number", [15, 10], ids=["more", "as many"])
def test_a_notes_topic_made_again_under_a_running_worker_is_served_whole_and_once(kafka, pipeline, caplog, number):
    topic, admin = kafka.settings().notes_topic, create_admin(kafka.settings())
    old = send(kafka, "old", 10)
    with running(kafka.settings(), pipeline) as thread:
        wait_for(drained(kafka))
        admin.delete_topics([topic])[topic].result()
        wait_for(lambda: topic not in admin.list_topics(timeout=60).topics)
        kafka.create_topics(only=[topic])
        new = send(kafka, "new", number)
        wait_for(lambda: thread.check() or new[-1] in served(kafka))
    assert served(kafka) == old + new
    assert "notes_topic_replaced" in caplog.messages


def test_an_offset_of_the_old_topic_that_was_committed_late_is_not_used_in_the_new_one(kafka, pipeline, caplog):
    settings = kafka.settings()
    names = send(kafka, "new", 15)
    late = Mark(topic_id="of-the-deleted-topic").at(settings.notes_topic, 0, 10)
    create_consumer(settings, settings.group).commit(offsets=[late], asynchronous=False)
    drain(kafka, pipeline)
    assert served(kafka) == names
    assert "notes_topic_replaced" in caplog.messages


def test_an_offset_whose_mark_names_no_topic_is_trusted(kafka, pipeline):
    settings = kafka.settings()
    names = send(kafka, "n", 5)
    released = TopicPartition(settings.notes_topic, 0, 2, "notesieve/1 3 2 0")
    create_consumer(settings, settings.group).commit(offsets=[released], asynchronous=False)
    drain(kafka, pipeline)
    assert served(kafka) == names[3:]
    assert [(each["note_id"], each["reason"]) for each in kafka.events(settings.dead_topic)] == [("n-2", "crashed")]


def test_an_added_partition_is_taken_up_within_a_minute(kafka, pipeline):
    settings, admin = kafka.settings(), create_admin(kafka.settings())
    send(kafka, "old", 1)
    with running(settings, pipeline):
        wait_for(drained(kafka))
        admin.create_partitions([NewPartitions(settings.notes_topic, 3)])[settings.notes_topic].result()
        wait_for(lambda: len(admin.list_topics(timeout=60).topics[settings.notes_topic].partitions) == 3)
        [added] = send(kafka, "added", 1, partition=2)
        wait_for(lambda: added in served(kafka), "the new partition's note", seconds=60)
