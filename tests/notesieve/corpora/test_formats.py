import gzip
import json
from pathlib import Path

import pytest

from notesieve.corpora import Caveat, Mention, read_corpus
from notesieve.shared.errors import CorpusError

CORPORA = Path(__file__).parents[4] / "shared" / "corpora"
NOTE = {
    "note_id": "n1",
    "source": "lab",
    "text": "Café: no fever in the ER",
    "entities": [{"start": 9, "end": 14, "label": "problem", "assertion": "absent"}],
    "lookalikes": [{"start": 22, "end": 24, "label": "biomarker"}],
}
LINE = json.dumps(NOTE, ensure_ascii=False)


def read(folder, content, name="corpus"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus(folder / name)


def found(corpus):
    return [[(note.text[each.start : each.end], each.label) for each in note.mentions] for note in corpus.notes]


@pytest.mark.parametrize(
    "content",
    [
        f"{LINE}\n{LINE}\n",
        f"\ufeff{LINE}\r\n\r\n\ufeff{LINE}",
        f"{LINE}\n{LINE}".encode("utf-16"),
        f"{LINE}\n{LINE}".encode("cp1252"),
        gzip.compress(f"{LINE}\n{LINE}".encode(), mtime=0),
        json.dumps([NOTE, NOTE], indent=2),
    ],
    ids=["plain", "marks-and-crlf", "utf-16", "windows", "gzip", "array"],
)
def test_json_reads_alike_however_it_was_saved(tmp_path, content):
    first, second = read(tmp_path, content).notes
    assert first == second
    assert (first.note_id, first.source, first.text) == ("n1", "lab", NOTE["text"])
    assert first.mentions == (Mention(9, 14, "problem", "absent"),)
    assert first.lookalikes == (Mention(22, 24, "biomarker"),)


def test_a_note_with_text_alone_is_named_after_its_file(tmp_path):
    (note,) = read(tmp_path, '{"text": "a\u2028b"}', "ward.jsonl").notes
    assert (note.note_id, note.source, note.text, note.mentions) == ("ward-1", "ward", "a\u2028b", ())


@pytest.mark.parametrize(
    "tags",
    ["B-x I-x B-x O B-y", "I-x I-x B-x O I-y", "B-x E-x S-x O S-y", "B-x L-x U-x O U-y", "I-x E-x I-x O I-y"],
    ids=["bio", "iob1", "bioes", "bilou", "ioe"],
)
@pytest.mark.parametrize("between", ["\t", " NN "])
def test_every_tag_scheme_gives_the_same_mentions(tmp_path, tags, between):
    lines = [
        word + between + tag for word, tag in zip(["chest", "pain", "fever", "#", "ER"], tags.split(), strict=True)
    ]
    assert found(read(tmp_path, "\n".join(lines))) == [[("chest pain", "x"), ("fever", "x"), ("ER", "y")]]


def test_a_conll_span_ends_at_another_type_and_at_the_sentence(tmp_path):
    corpus = read(tmp_path, "-DOCSTART- O\n\na B-x\nb I-y\n\nc I-y\n-DOCSTART- (2)\n\n# a comment\nd O\n")
    assert [note.text for note in corpus.notes] == ["a b\nc", "d"]
    assert found(corpus) == [[("a", "x"), ("b", "y"), ("c", "y")], []]


def test_conll_without_documents_gives_a_note_for_each_sentence(tmp_path):
    assert found(read(tmp_path, "[ O\na B\nb I\n\n\nc O\n")) == [[("a b", "entity")], []]


@pytest.mark.parametrize(("title", "start"), [("Fever", 11), ("Fever  ", 11), ("Fever  ", 13)])
def test_pubtator_offsets_run_through_title_and_abstract(tmp_path, title, start):
    corpus = read(
        tmp_path,
        f"7|t|{title}\n7|a|Took aspirin.\n7\t0\t5\tFever\tDisease\tD1\n7\t{start}\t{start + 7}\taspirin\tChemical\n"
        "7\tCID\tD2\tD1\n\n8|t|Nothing\n8|a|\n",
    )
    assert found(corpus) == [[("Fever", "Disease"), ("aspirin", "Chemical")], []]


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        ("E1\tSign:T1\nA1\tPOLARITY E1 NEG", ["absent", "present", "present"]),
        ("A1\tNegation T1", ["absent", "present", "present"]),
        ("A1\tPolarity T1 UNCERTAIN", ["possible", "present", "present"]),
        ("A1\tTREND T1 INC\nR1\tBEFORE Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\tsee", [None, None, None]),
    ],
)
def test_brat_spans_have_assertions_only_where_the_corpus_marks_polarity(tmp_path, attribute, expected):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("fever, cough")
    (tmp_path / "a.ann").write_text(f"T1\tSign 0 5\tfever\nT2\tSign 7 12\tcough\n{attribute}\n")
    (tmp_path / "b.ann").write_text("T1\tSign 0 5\tfever\n")
    assert [mention.assertion for note in read_corpus(tmp_path).notes for mention in note.mentions] == expected


def test_a_folder_gives_every_corpus_file_and_names_the_rest(tmp_path):
    files = {"a.jsonl": LINE, "b.conll": "x B-y", "GUIDE.md": "# Types", "._a.jsonl": "\0"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode())
    corpus = read_corpus(tmp_path)
    assert [note.source for note in corpus.notes] == ["lab", "b"]
    assert corpus.report.skipped_files == [tmp_path / "GUIDE.md"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", f'{LINE}\n\n{{"text": "SECRET', "a:3: not valid JSON"),
        ("a", '{"text": ["SECRET"]}', "a:1: text: Input should be a valid string"),
        ("a", '{"text": "", "entities": [{"start": "SECRET"}]}', "a:1: entities.0.start"),
        ("a", '["SECRET"]', "a:1: a note: should be a JSON object"),
        ("a", '{"text": ' + "[" * 100_000, "a:1: the JSON nests deeper"),
        ("a", "fever O\nSECRET SECRET", "a:2: expected a token"),
        ("a", "1|t|SECRET\n2\t0\t6\tSECRET\tx", "a:2: the mention doesn't follow"),
        ("a", "1|t|SECRET\n1\t0\tSECRET", "a:2: not a PubTator"),
        ("a.ann", "\nT1\tSign SECRET", "a.ann:2: not a brat annotation"),
        ("a.ann", "T1\tSign 0 6\tSECRET", "a.txt: No such file"),
        ("a.txt", "SECRET was seen.", "a.txt:1: not JSON Lines, CoNLL or PubTator"),
        ("a", b"SECRET\0", "a: not text"),
        ("a", gzip.compress(b"SECRET", mtime=0)[:-9], "a: the gzip data is damaged"),
        ("a", "\n", "a: no notes"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_refused_with_its_line_and_none_of_its_text(tmp_path, name, content, message):
    with pytest.raises(CorpusError, match=message) as refusal:
        read(tmp_path, content, name)
    assert "SECRET" not in str(refusal.value)


@pytest.mark.skipif(not CORPORA.is_dir(), reason="the public corpora are not in ../shared")
@pytest.mark.parametrize(
    ("path", "notes", "mentions"), [("bc5cdr/dev.pubtator", 500, 9591), ("clinical/calibration.jsonl", 220, 8014)]
)
def test_a_public_corpus_gives_its_published_counts(path, notes, mentions):
    corpus = read_corpus(CORPORA / path)
    assert (len(corpus.notes), sum(len(note.mentions) for note in corpus.notes)) == (notes, mentions)


def test_brat_notes_with_no_annotation_are_read_and_counted(tmp_path):
    (tmp_path / "a.txt").write_text("Feels well.")
    corpus = read(tmp_path, "", "a.ann")
    assert found(corpus) == [[]]
    assert corpus.report.counts == {Caveat.EMPTY: 1}
