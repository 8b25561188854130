import pytest

from notesieve.cli.corpus_options import load_corpus, parse_types
from notesieve.shared.errors import ConfigError


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "a.pubtator"
    path.write_text("1|t|chest pain\n1\t0\t10\tchest pain\tSign\n1\t6\t10\tpain\tSign\n1\t0\t5\tchest\tSite\x1b[2J\n")
    return path


def test_types_are_selected_or_renamed():
    assert parse_types(" Medication = medication, Sign_symptom,") == {
        "Medication": "medication",
        "Sign_symptom": "Sign_symptom",
    }


@pytest.mark.parametrize("types", ["", "a=", "=b", "a=b=c", "a=b,a=c"])
def test_malformed_types_are_refused(types):
    with pytest.raises(ConfigError, match="--types"):
        parse_types(types)


def test_what_was_left_out_is_told_on_stderr(corpus, capsys):
    notes = load_corpus([corpus, corpus], "Sign=problem,Drug")
    out, err = capsys.readouterr()
    assert [mention.label for note in notes for mention in note.mentions] == ["problem", "problem"]
    assert f"overlapping another, left out: 1 (first at {corpus}:3)" in err
    assert "not selected: 1" in err
    assert "the corpus has no ['Drug']" in err
    assert not out
    assert "\x1b" not in err


def test_types_that_all_miss_the_corpus_are_refused_with_its_own(corpus):
    with pytest.raises(ConfigError, match=r"has no \['sign'\]\. Its types are \['Sign', 'Site"):
        load_corpus([corpus], "sign")
