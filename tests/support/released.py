"""What release 0.1.0 stored, and how today's output is held against it."""

import json
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "released" / "stored"


def stored(name):
    return json.loads((STORED / name).read_bytes())


def stored_records(name):
    return (STORED / "events" / f"{name}.jsonl").read_bytes().splitlines()


def stored_events(name):
    return [json.loads(record) for record in stored_records(name)]


def assert_kept(old, new, place="event"):
    """Every old field has its old value, and fields may be added. The built-in assertions are free to improve."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), place
        for name in old.keys() - {"assertion"}:
            assert_kept(old[name], new[name], f"{place}.{name}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{place}[{index}]")
    else:
        assert new == (pytest.approx(old, rel=1e-3, abs=1e-3) if isinstance(old, float) else old), place
