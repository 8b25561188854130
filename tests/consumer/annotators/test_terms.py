from dataclasses import replace

import pytest

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.results import Concept
from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.shared.errors import ConfigError

LABELS = ("medication", "problem", "test")


@pytest.fixture
def load(tmp_path):
    def load(content, encoding="utf-8"):
        (tmp_path / "terms.csv").write_bytes(content.encode(encoding))
        return Annotators.load(terms=tmp_path / "terms.csv", labels=LABELS)

    return load


def annotate(annotators, text, **found):
    """`found` are the strings that the model found, by label."""
    mentions = [Mention(text.index(name), text.index(name) + len(name), label) for label, name in found.items()]
    return annotators.annotate(AnnotatedNote("n", "test", text, tuple(sorted(mentions))).as_result()).entities


def test_a_term_adds_an_entity_that_the_other_annotators_read(load):
    annotators = load("text,label,system,code,name\nzorbix,Medication,Local,Z1,zorbixumab\n")
    (entity,) = annotate(annotators, "She is not taking ZORBIX.")
    assert (entity.text, entity.label, entity.verdict, entity.origin) == ("ZORBIX", "medication", "strong", "terms")
    assert entity.assertion == "absent"
    assert Concept("Local", "Z1", "zorbixumab") in entity.concepts


def test_a_term_takes_the_place_of_what_the_model_found_there(load):
    entities = annotate(load("text,label\nQT panel,test\n"), "Cough. QT panel sent.", problem="Cough", test="QT")
    assert [(entity.text, entity.origin) for entity in entities] == [("Cough", "model"), ("QT panel", "terms")]


def test_none_makes_that_very_text_weak_and_says_why(load):
    annotators = load("text,label\npain,none\n")
    silenced, longer = annotate(annotators, "Pain clinic, for chest pain.", test="Pain", problem="chest pain")
    assert (silenced.verdict, silenced.origin, longer.verdict, longer.origin) == ("weak", "terms", "strong", "model")
    assert "terms" in silenced.reasons[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("zed rash, zed", ["zed rash", "zed"]),
        ("zed\n   rash", ["zed\n   rash"]),
        ("zed\trash", ["zed"]),
        ("zedd, azed, zed2, zedé", []),
        ("(zed)/ZED", ["zed", "ZED"]),
        ("AS, as, As", ["AS"]),
        ("Bell’s sign", ["Bell’s sign"]),
    ],
)
def test_terms_match_whole_words_and_the_longest_wins(load, text, expected):
    terms = "text,label,match_case\nzed,problem,\nzed rash,problem,no\nAS,problem,yes\nbell's sign,problem,\n"
    assert [entity.text for entity in annotate(load(terms), text)] == expected


def test_the_column_for_case_may_be_headed_in_words(load):
    terms = load("Text,Label,Match Case\nAS,problem,yes\n")
    assert [entity.text for entity in annotate(terms, "as in AS")] == ["AS"]


def test_a_retracted_note_gets_no_entity_from_terms(load):
    result = AnnotatedNote("n", "test", "zed", ()).as_result()
    retracted = replace(result, note=result.note.model_copy(update={"status": "retracted"}))
    assert load("text,label\nzed,problem\n").annotate(retracted).entities == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheets_export_reads_like_a_clean_file(load, encoding):
    saved = load("Our terms;;\r\n\r\nText; Label;\r\nMénière ; problem;\r\n;;\r\n", encoding)
    assert saved.digest == load("text,label\nMénière,problem\n").digest != load("text,label\n").digest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,type\nsecret,problem\n", "needs a header with the columns text, label"),
        ("text,label\nsecret,drug\n", r"terms.csv:2: the label must be one of medication, problem, test or none"),
        ("text,label\nsecret,test\nSecret,problem\n", "terms.csv:3: an earlier row"),
        ("text,label\nsecret, twice,test\n", "terms.csv:2: the row has more cells"),
        ("text,label,code\nsecret,test,12\n", "both a system and a code"),
        ('text,label\n"secret,test\n', "is not CSV"),
    ],
)
def test_a_bad_file_names_the_cause_and_quotes_no_term(load, content, message):
    with pytest.raises(ConfigError, match=message) as raised:
        load(content)
    assert "secret" not in str(raised.value).lower()
