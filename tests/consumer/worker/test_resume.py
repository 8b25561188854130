import pytest
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from notesieve.consumer.worker.intake import Intake
from tests.chaos.checker import check
from tests.support.workers import drain, note


@pytest.mark.kafka
def test_a_client_that_starts_a_partition_from_its_beginning_doubles_nothing(kafka, pipeline, monkeypatch):
    kafka.send([note(f"old-{number}") for number in range(8)])
    drain(kafka, pipeline)
    assigned = Intake._assigned

    def from_the_beginning(intake, consumer, partitions):
        assigned(intake, consumer, partitions)
        consumer.incremental_assign([TopicPartition(p.topic, p.partition, OFFSET_BEGINNING) for p in partitions])

    monkeypatch.setattr(Intake, "_assigned", from_the_beginning)
    kafka.send([note(f"new-{number}") for number in range(8)])
    drain(kafka, pipeline)
    judgement = check(kafka)
    assert (judgement.faults, judgement.results) == ({}, 16)
