from contextlib import closing

import pytest

from notesieve.sink.database import Database, Unavailable
from notesieve.sink.offsets import Displaced, Position, advance, claim
from notesieve.sink.store import store
from tests.support.tables import event, stored, texts

PARTITION = ("results", 0)


def claimed(database, owner, topic_id="t1"):
    with database.transaction() as connection:
        return claim(connection, PARTITION, topic_id, owner)


def write(database, owner, old, new, text):
    with database.transaction() as connection:
        advance(connection, {PARTITION: (old, new)}, owner)
        store(connection, [event(text)])


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as opened:
        opened.prepare()
        write(opened, "first", claimed(opened, "first"), Position(5, (3,)), "first's")
        yield opened


def test_a_sink_whose_partition_was_claimed_writes_nothing(database, database_url):
    assert claimed(database, "second") == Position(5, (3,))
    with pytest.raises(Displaced):
        write(database, "first", Position(5, (3,)), Position(6), "the zombie's")
    assert texts(database_url) == ["first's"]


def test_a_sink_that_is_ahead_of_a_restored_database_writes_nothing(database):
    with pytest.raises(Displaced):
        write(database, "first", Position(8), Position(9), "after a gap")


def test_a_position_in_another_topic_of_the_same_name_is_void(database):
    assert claimed(database, "second", topic_id=None) == Position(5, (3,))
    assert claimed(database, "second", topic_id="t2") == Position()


@pytest.mark.postgres
def test_a_claim_ends_the_transaction_of_a_sink_that_froze_in_a_copy(postgres_url):
    stored(postgres_url)
    with closing(Database(postgres_url)) as zombie, closing(Database(postgres_url)) as heir:
        start = claimed(zombie, "zombie")
        with pytest.raises(Unavailable), zombie.transaction() as connection:
            advance(connection, {PARTITION: (start, Position(9))}, "zombie")
            store(connection, [event("the zombie's")])
            with connection.connection.cursor().copy("COPY concepts FROM STDIN"):
                write(heir, "heir", claimed(heir, "heir"), Position(1), "the heir's")
    assert texts(postgres_url) == ["the heir's"]
