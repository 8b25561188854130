import sqlite3
import traceback
from contextlib import closing

import pytest

from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.sink.database import Database, Unavailable
from tests.support.postgres import new_database
from tests.support.tables import event, stored


def failure_of(url, *batches):
    """Returns the error, and all that a traceback would say of it and its causes."""
    with pytest.raises(NotesieveError) as raised:
        stored(url, *batches)
    assert raised.value.__cause__ is None and (raised.value.__suppress_context__ or not raised.value.__context__)
    return raised.value, "".join(traceback.format_exception_only(raised.value))


def execute(url, sql):
    with closing(Database(url)) as database, database.transaction() as connection:
        connection.exec_driver_sql(sql)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("hunter2", "should be sqlite:///FILE"),
        ("mysql://me:hunter2@/notes", "should be sqlite:///FILE"),
        ("postgresql://me:hunter2", "should be sqlite:///FILE"),
        ("postgresql://me:p@hunter2@127.0.0.1/notes", "%40"),
        ("sqlite://notes.db", "names a file"),
        ("sqlite:///:memory:", "names a file"),
    ],
)
def test_a_wrong_url_is_explained_and_not_repeated(url, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        Database(url)
    assert "hunter2" not in str(raised.value)


@pytest.mark.postgres
def test_a_refused_login_a_missing_database_and_a_narrow_encoding_are_named(postgres):
    for url, cause in [
        (postgres.url().replace(postgres.password, "hunter2"), "refused the user name or the password"),
        (postgres.url("absent"), "does not exist"),
        (postgres.url() + "?misspelt=1", "parameter of the URL"),
        (postgres.url() + "?sslmode=misspelt", "parameter of the URL"),
        (new_database(postgres, "ENCODING 'LATIN1' TEMPLATE template0"), "encoding is LATIN1"),
    ]:
        error, told = failure_of(url)
        assert isinstance(error, ConfigError) and cause in told
        assert "hunter2" not in told and postgres.password not in told


def test_a_server_that_does_not_answer_is_worth_waiting_for(nowhere):
    error, told = failure_of(f"postgresql://me:hunter2@{nowhere.bootstrap_servers}/notes")
    assert isinstance(error, Unavailable) and "hunter2" not in told


def test_a_refused_row_is_not_quoted(database_url):
    stored(database_url)
    execute(database_url, "CREATE UNIQUE INDEX of_the_site ON entities (text)")
    error, told = failure_of(database_url, [event("Zebulon"), event("Zebulon", note_id="n2")])
    assert isinstance(error, ConfigError) and "unique" in told.lower() and "Zebulon" not in told


def test_tables_of_another_version_are_left_alone(database_url):
    stored(database_url)
    execute(database_url, "UPDATE sink_schema SET version = 2")
    assert "schema version 2" in failure_of(database_url)[1]


def test_someone_else_s_table_of_the_same_name_is_left_alone(database_url):
    execute(database_url, "CREATE TABLE note_nlp (note_nlp_id integer)")
    assert "table note_nlp that is not notesieve's" in failure_of(database_url)[1]


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (path := tmp_path / "notes.db").write_text("a letter " * 100)
    assert "not a database" in failure_of(f"sqlite:///{path}")[1]
    assert path.read_text() == "a letter " * 100


def test_an_open_query_does_not_hold_up_sqlite(tmp_path):
    url = f"sqlite:///{tmp_path}/new folder/notes.db"
    stored(url, [event("a")])
    with closing(sqlite3.connect(tmp_path / "new folder" / "notes.db")) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT text FROM entities").fetchall() == [("a",)]
        stored(url, [event("b", revision=2)])
        reader.commit()
        assert reader.execute("SELECT text FROM entities").fetchall() == [("b",)]
