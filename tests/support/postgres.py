"""Real PostgreSQL for tests, on a free loopback port. `postgres_url` is an empty database on the session's server."""

import os
import uuid

import psycopg
import pytest

from benchmarks.postgres_process import Postgres, programs_folder


def require_postgres():
    if programs_folder() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL's server programs")


def new_database(server, options=""):
    name = f"test_{uuid.uuid4().hex[:10]}"
    with psycopg.connect(server.url(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return server.url(name)


@pytest.fixture(scope="session")
def postgres():
    require_postgres()
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return new_database(postgres)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    return f"sqlite:///{tmp_path}/notes.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
