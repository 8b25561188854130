import gzip
import json
import random
from itertools import product

import pytest

from notesieve.comparison.changes import Entity, pair
from notesieve.comparison.report import compare, problems
from notesieve.consumer.events import encode
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.events import AttributeEvent, ConceptEvent, SummaryEvent
from notesieve.shared.settings import Settings
from tests.support.commands import events_of, finished
from tests.support.released import STORED

TEXT = "Ductal carcinoma, HER2 3+. Tamoxifen and letrozole. No fever, no cough."


def result(*found, text=TEXT, **note):
    """Each of `found` is an entity's words, or those with the fields that are not the usual ones."""
    fields = dict(each if isinstance(each, tuple) else (each, {}) for each in found)
    events = events_of(
        text, *((words, own.get("verdict", "strong"), "present") for words, own in fields.items()), **note
    )
    return [
        event.model_copy(update={"entities": [each.model_copy(update=fields[each.text]) for each in event.entities]})
        for event in events
    ]


def lines(events):
    return "".join(event.model_dump_json() + "\n" for event in events)


@pytest.fixture
def files(tmp_path):
    def write(before, after):
        paths = tmp_path / "before.jsonl", tmp_path / "after.jsonl"
        for path, run in zip(paths, (before, after), strict=True):
            path.write_bytes(run if isinstance(run, bytes) else lines(run).encode())
        return [str(path) for path in paths]

    return write


@pytest.fixture
def compared(files):
    return lambda before, after: compare(*files(before, after), Settings())


def test_each_kind_of_change_counts_under_the_type_that_the_entity_had(compared):
    positive, rxnorm = AttributeEvent(name="result", value="positive"), ConceptEvent(system="RxNorm", code="10324")
    before = result("Ductal carcinoma", "HER2", "Tamoxifen", "letrozole", "fever", "cough", "No")
    after = result(
        "carcinoma",
        ("HER2", {"label": "biomarker", "attributes": [positive]}),
        ("Tamoxifen", {"concepts": [rxnorm]}),
        ("letrozole", {"verdict": "weak"}),
        ("fever", {"assertion": "absent"}),
        ("cough", {"probability": 0.9, "id": "other"}),
        ("3+", {"label": "biomarker", "verdict": "weak"}),
    )
    after[0] = after[0].model_copy(update={"summary": SummaryEvent(her2="positive")})
    report = compared(before, after)
    assert +report.types["problem"] == {
        "before": 7,
        "after": 5,
        "same": 1,
        "lost": 1,
        "changed": 5,
        **dict.fromkeys(["span", "type", "verdict", "assertion", "attributes", "concepts"], 1),
        "strong_before": 7,
        "strong_after": 4,
        "strong_lost": 1,
        "to_weak": 1,
    }
    assert +report.types["biomarker"] == {"after": 2, "gained": 1, "strong_after": 1}
    assert (report.summaries, report.notes) == ({"her2": 1}, {"compared": 1, "differing": 1})


def test_only_the_results_that_stand_for_the_same_text_are_compared(compared):
    before = [
        *result("fever", note_id="late", revision=2),
        *result("cough", note_id="late", revision=1, text="cough"),
        *result("cough", note_id="again", revision=1),
        *result("fever", note_id="again", revision=1),
        *result("fever", note_id="unnumbered", revision=0),
        *result("fever", note_id="edited", revision=1),
        *result("fever", note_id="withdrawn", revision=1),
        *result(note_id="gone", status="retracted"),
        *result("fever", note_id="torn", revision=1),
        *result("fever", note_id="torn", revision=2)[:1],
        *result("fever", note_id="twin", source="a"),
    ]
    after = [
        *(
            event
            for name in ("late", "again", "unnumbered", "torn")
            for event in result("fever", note_id=name, revision=2)
        ),
        *result("fever", note_id="edited", revision=1, text="fever"),
        *result(note_id="withdrawn", revision=1, status="retracted"),
        *result(note_id="gone", status="retracted"),
        *result("fever", note_id="twin", source="b"),
    ]
    report = compared(before, after)
    left_out = {"only_before": 1, "only_after": 1, "other_revision": 2, "retracted": 1, "incomplete": 1}
    assert +report.notes == {"compared": 3, **left_out}
    assert report.total["same"] == report.total["before"] == report.total["after"] == 3


def test_parts_are_joined_and_an_event_that_lacks_one_is_told_of(compared):
    strong, weak = whole = result("HER2", "Tamoxifen", "letrozole", "fever", "cough", include_text=False)
    parts = encode(strong, 1024)
    assert len(parts) > 1
    assert compared(whole, b"\n".join([*reversed(parts), *encode(weak, 1024)])).total["same"] == 5
    cut = compared(whole, b"\n".join([*parts[1:], *encode(weak, 1024)]))
    assert "lack a part were passed over: 1" in next(problems(cut))


def test_a_run_of_one_verdict_is_held_against_that_verdict_alone(compared):
    events = result("fever", ("cough", {"verdict": "weak"}))
    report = compared(events, events[:1])
    assert (report.verdicts, report.total["same"], report.total["lost"]) == (["strong"], 1, 0)


def test_pairing_takes_every_entity_once_and_leaves_no_two_that_overlap():
    def entities(draw):
        starts = draw.sample(range(60), 12)
        return [
            Entity(draw.choice("ab"), at, at + draw.randint(1, 9), "", "strong", "present", (), ()) for at in starts
        ]

    for seed in range(200):
        draw = random.Random(seed)
        before, after = entities(draw), entities(draw)
        pairs = list(pair(before, after))
        assert sorted(old for old, _ in pairs if old) == sorted(before)
        assert sorted(new for _, new in pairs if new) == sorted(after)
        assert {old for old, new in pairs if old == new} == set(before) & set(after)
        lost, gained = [old for old, new in pairs if not new], [new for old, new in pairs if not old]
        assert all(old.start < new.end and new.start < old.end for old, new in pairs if old and new)
        assert not any(old.start < new.end and new.start < old.end for old, new in product(lost, gained))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved_reads_like_a_clean_one(compared, encoding):
    events = result("fièvre", text="fièvre\u2028")
    report = compared(events, (lines(events) + "\n").replace("\n", "\r\n").encode(encoding))
    assert (report.total["same"], list(problems(report))) == (1, [])


def test_a_gzipped_file_is_read_unless_it_is_cut_short(tmp_path):
    path, packed = tmp_path / "run.jsonl.gz", gzip.compress(lines(result("fever")).encode())
    path.write_bytes(packed)
    assert compare(str(path), str(path), Settings()).total["same"] == 1
    path.write_bytes(packed[:-20])
    with pytest.raises(NotesieveError, match="cut short"):
        compare(str(path), str(path), Settings())


def test_the_release_s_events_are_read(compared):
    stored = b"".join((STORED / "events" / f"{verdict}.jsonl").read_bytes() for verdict in ("strong", "weak"))
    report = compared(stored, stored)
    assert report.total["same"] == report.total["before"] > 0 and not list(problems(report))


def test_a_mistyped_file_is_not_looked_for_in_kafka(files, nowhere):
    with pytest.raises(ConfigError, match=r"typo\.jsonl is no file"):
        compare(files([], [])[0], "typo.jsonl", nowhere.settings(broker_timeout=1))


@pytest.mark.kafka
def test_topics_compare_with_a_file_and_a_mistyped_shadow_is_named(kafka, files):
    settings, (strong, weak) = kafka.settings(), result("fever")
    kafka.send([strong.model_dump_json().encode(), b"junk"], settings.strong_topic)
    kafka.send([weak.model_dump_json().encode()], settings.weak_topic)
    report = compare("production", files([], result("fever", "cough"))[1], settings)
    assert (report.total["same"], report.total["gained"]) == (1, 1)
    assert next(problems(report)).endswith(f"{settings.strong_topic}, partition 0, offset 1")
    with pytest.raises(ConfigError, match="nxet is neither a file nor a shadow"):
        compare("production", "nxet", settings)


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_the_command_shows_patient_data_only_when_asked(files, form):
    note = {"note_id": "MRN-77", "text": "[red]Tamoxifen\x1b[2J and fever"}
    paths = files(result("fever", **note), result("fever", "[red]Tamoxifen\x1b[2J", **note))
    plain, asked = finished("compare", *paths, *form), finished("compare", *paths, *form, "--examples", "1")
    assert (plain.returncode, asked.returncode) == (0, 0)
    assert "problem" in plain.stdout and "MRN-77" not in plain.stdout and "Tamoxifen" not in plain.stdout
    assert "MRN-77" in asked.stdout and "[red]Tamoxifen" in asked.stdout and "\x1b" not in asked.stdout


def test_the_command_fails_on_notes_in_place_of_events_and_repeats_none_of_them(files):
    path = files(result("fever"), [])[0]
    run = finished("compare", path, "-", "--json", stdin=json.dumps({"note_id": "MRN-77", "text": TEXT}).encode())
    assert run.returncode == 1 and json.loads(run.stdout)["notes"]["only_before"] == 1
    assert "the first at line 1" in run.stderr and "no note in common" in run.stderr and "MRN-77" not in run.stderr
