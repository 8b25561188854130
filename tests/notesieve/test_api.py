import doctest
import itertools
import subprocess
import sys
from pathlib import Path

import pytest

import notesieve
from notesieve.shared.events import MAX_NOTE_CHARACTERS

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def extractor():
    return notesieve.Extractor(threads=1)


def test_the_examples_in_the_docs_run_as_printed():
    outcome = doctest.testfile(str(ROOT / "docs/python-api.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_importing_the_package_loads_no_library():
    check = "import notesieve, sys; print(sorted({'numpy', 'pydantic', 'consumer'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], cwd=ROOT, text=True) == "[]\n"


def test_an_endless_stream_is_read_a_batch_at_a_time(extractor):
    notes = itertools.cycle(["", "Has pneumonia.", notesieve.Note(note_id="n", text="Gout.", status="retracted")])
    found = itertools.islice(extractor.extract_many(notes), 3)
    assert [[entity.text for entity in entities] for entities in found] == [[], ["pneumonia"], []]


def test_one_text_given_as_many_is_refused(extractor):
    with pytest.raises(TypeError, match="several notes"):
        extractor.extract_many("Has pneumonia.")


def test_a_text_past_the_limit_is_refused_unquoted(extractor):
    with pytest.raises(notesieve.NotesieveError, match="at most") as raised:
        extractor.extract("secret" * MAX_NOTE_CHARACTERS)
    assert "secret" not in str(raised.value)


def test_a_missing_bundle_is_a_notesieve_error(tmp_path):
    with pytest.raises(notesieve.NotesieveError):
        notesieve.Extractor(str(tmp_path / "none"))


def test_a_summary_rests_on_the_very_entities_beside_it(extractor):
    analysis = extractor.analyze("She has breast cancer.")
    assert isinstance(analysis.summary, notesieve.Summary)
    assert list(analysis.summary.entities) == analysis.entities == extractor.extract("She has breast cancer.")
