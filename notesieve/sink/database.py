"""Opens a database and its tables. A driver's errors quote rows and parts of the URL, so none gets past here."""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, Table, create_engine, inspect, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from notesieve.folders import make_folder
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.sink import tables

APPLICATION_NAME = "notesieve"

_URL_FORMS = "sqlite:///FILE or postgresql://USER@HOST/DATABASE"
_CONNECTION_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "60000"}
_SQLITE_WAIT_SECONDS = 30
_CREATION_LOCK = int.from_bytes(b"notesiev")
# Every statement finds its rows by an index, but the planner would scan a table that has outgrown its statistics.
_POSTGRES_BEGIN = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL lock_timeout = '30s'"

# A failure to connect has no SQLSTATE, only libpq's words. These are the ones that waiting will not mend.
_REFUSALS = {
    "authentication failed": "it refused the user name or the password",
    "no password supplied": "it wants a password",
    "pg_hba.conf": "its pg_hba.conf does not let this user in from this host",
    "permission denied": "this user may not connect to it",
    "does not exist": "the database, the user or a certificate's file does not exist",
    "certificate": "a TLS certificate was not accepted",
    "does not support SSL": "it does not offer TLS",
    "invalid connection option": "a parameter of the URL is unknown",
    " value: ": "a parameter of the URL has a wrong value",
}
# SQLSTATE's classes: connection, transaction state (a standby), rollback, resources, locks, shutdown, I/O.
_PASSING_STATES = ("08", "25", "40", "53", "55", "57", "58")
_PASSING_SQLITE_ERRORS = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR")


class Unavailable(NotesieveError):
    """The database is away, busy or full. A transaction that was committing may or may not have been kept."""

    exit_status = 3


class Database:
    """Close it. It connects when it is first used, and again after a failure."""

    def __init__(self, url: str) -> None:
        self._engine = _engine(_parse(url))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        dialect = self._engine.dialect
        try:
            with self._engine.begin() as connection:
                if dialect.name == "sqlite":
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # so that no query holds up a write
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    connection.exec_driver_sql(_POSTGRES_BEGIN)
                yield connection
        except (DBAPIError, dialect.loaded_dbapi.Error) as error:  # COPY raises the driver's own
            self._engine.dispose()
            raise _named(error.orig if isinstance(error, DBAPIError) else error) from None

    def prepare(self) -> str:
        """Creates the tables unless they are there, and returns the id that they were given then."""
        with self.transaction() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_CREATION_LOCK})")
            if not inspect(connection).has_table(tables.about.name):
                _create(connection)
            found = connection.execute(select(tables.about)).first()
        if found is None or found.version != tables.SCHEMA_VERSION:
            raise ConfigError(
                f"the tables have schema version {found and found.version}, "
                f"and this notesieve writes version {tables.SCHEMA_VERSION}"
            )
        return str(found.tables_id)


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Returns an INSERT that can take an ON CONFLICT clause."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _parse(text: str) -> URL:
    try:
        url = make_url(text.strip())  # a secret made from a file ends with a line break
    except (ArgumentError, ValueError):
        raise ConfigError(f"the database's URL should be {_URL_FORMS}") from None
    if url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise ConfigError(f"the database's URL should be {_URL_FORMS}")
    if "@" in (url.host or ""):  # else a piece of the password would be looked up as a host
        raise ConfigError("in the database's URL, write an @ of the password as %40")
    return url


def _engine(url: URL) -> Engine:
    if url.get_backend_name() != "sqlite":
        fixed = {"client_encoding": "utf8", "application_name": APPLICATION_NAME}
        url = url.set(drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **url.query, **fixed})
        # A stricter level, were it the server's default, would fail an upsert that only had to wait.
        return create_engine(url, hide_parameters=True, isolation_level="READ COMMITTED")
    if url.host or url.database in (None, "", ":memory:"):
        raise ConfigError("an SQLite URL names a file: sqlite:///notes.db, or sqlite:////var/lib/notes.db")
    path = Path(str(url.database)).expanduser()
    make_folder(path.parent)
    waiting = {"timeout": _SQLITE_WAIT_SECONDS}
    return create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True, connect_args=waiting)


def _create(connection: Connection) -> None:
    for name in (*tables.metadata.tables, "note_nlp"):
        if inspect(connection).has_table(name):
            raise ConfigError(f"the database has a table {name} that is not notesieve's: use another schema or file")
    if connection.dialect.name == "postgresql":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise ConfigError(f"the database's encoding is {encoding}, and notes need UTF8")
    tables.metadata.create_all(connection, checkfirst=False)
    connection.exec_driver_sql(tables.note_nlp_view(connection.dialect.name))
    connection.execute(tables.about.insert().values(version=tables.SCHEMA_VERSION, tables_id=uuid.uuid4().hex[:12]))


def _named(error: BaseException | None) -> NotesieveError:
    if isinstance(error, sqlite3.Error):  # SQLite's messages name tables and columns, never values
        is_passing = getattr(error, "sqlite_errorname", "").startswith(_PASSING_SQLITE_ERRORS)
        return (Unavailable if is_passing else ConfigError)(f"can't write to the SQLite file: {error}")
    if state := getattr(error, "sqlstate", None):
        kind = Unavailable if state.startswith(_PASSING_STATES) else ConfigError
        return kind(f"can't write to PostgreSQL: {type(error).__name__} (SQLSTATE {state})")
    for words, cause in _REFUSALS.items():
        if words in str(error):
            return ConfigError(f"can't connect to PostgreSQL: {cause}")
    return Unavailable("PostgreSQL does not answer, or is not taking connections")
