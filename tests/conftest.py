import signal

import pytest

pytest_plugins = ["tests.support.kafka", "tests.support.models", "tests.support.registry", "tests.support.postgres"]


def pytest_configure():
    """A shell's background job ignores SIGINT, and so would the commands that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def pipeline():
    from notesieve.consumer.pipeline import Pipeline

    return Pipeline.load(device="cpu")
