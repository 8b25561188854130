import gzip

import pytest

from notesieve.shared.events import MAX_NOTE_CHARACTERS
from notesieve.shared.feeds import limits
from tests.support.feeds import (
    attachment,
    bundle,
    cda,
    document_reference,
    file,
    gist,
    obx,
    only,
    oru,
    pdf,
    record,
    rtf,
)

LONG = "a " * (MAX_NOTE_CHARACTERS // 2)


def attached(data):
    return document_reference(attachment(data))


def nested_bundles(depth):
    return bundle(nested_bundles(depth - 1)) if depth else attached("Gout.")


PAST_A_LIMIT = {
    "record": (lambda: b" " * (limits.MAX_RECORD_BYTES + 1), "too_large"),
    "json text": (lambda: {"note_id": "n", "text": LONG + "a"}, "too_large"),
    "hl7 text": (lambda: oru(obx(LONG), obx("More.")), "too_large"),
    "rtf text": (lambda: attached(rtf(LONG + "a")), "too_large"),
    "html text": (lambda: attached(f"<p>{LONG}a a"), "too_large"),
    "json values": (lambda: '{"a":[' + "{}," * limits.MAX_ITEMS + "1]}", "too_large"),
    "xml tags": (lambda: cda("<br/>" * limits.MAX_ITEMS), "too_large"),
    "hl7 lines": (lambda: oru(*["ZZZ|"] * limits.MAX_MESSAGE_LINES), "too_large"),
    "attachments": (lambda: document_reference(*[attachment("a")] * 101), "too_large"),
    "gzip": (lambda: attached(gzip.compress(bytes(limits.MAX_EXPANDED_BYTES + 1), 1)), "too_large"),
    "pdf stream": (lambda: attached(pdf(" " * (limits.MAX_PDF_STREAM_BYTES + 1), raw=True)), "too_large"),
    "json depth": (lambda: '{"a":' * 100_000, "too_deep"),
    "bundle depth": (lambda: nested_bundles(limits.MAX_DEPTH + 1), "too_deep"),
    "xml depth": (lambda: cda("<content>" * 101 + "a" + "</content>" * 101), "too_deep"),
    "xml parser depth": (lambda: cda("<content>" * 100_000), "too_deep"),
    "html depth": (lambda: attached("<div>" * 100_000), "too_deep"),
    "rtf depth": (lambda: attached(rtf("{" * 100_000)), "too_deep"),
    "wrappings": (lambda: attached(gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a"))))), "too_deep"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_and_the_limit_is_stated(case):
    build, reason = PAST_A_LIMIT[case]
    fault = only(record(build()))
    assert fault.reason == reason
    assert any(map(str.isdigit, fault.message))


def test_input_at_a_limit_is_read():
    assert only(record({"note_id": "n", "text": LONG})).text == only(file(f"id,text\n1,{LONG}")).text == LONG
    assert gist(record(nested_bundles(limits.MAX_DEPTH))) == ["d1"]


def test_a_record_of_endless_faults_is_given_up():
    outcomes = record("[" + "{}," * 50_000 + "{}]")
    assert len(outcomes) == limits.MAX_FAULTS_PER_RECORD + 1 and outcomes[-1].reason == "too_large"


def test_many_notes_that_share_one_large_binary_are_cut_off():
    binary = {"resourceType": "Binary", "id": "b", **attachment(b"\x89PNG" + bytes(10 * 2**20))}
    reasons = gist(record(bundle(binary, *[document_reference({"url": "Binary/b"})] * 500)))
    assert reasons == ["no_text_layer"] * 4 + ["too_large"] * 496


@pytest.mark.parametrize(("opening", "note"), [("id,text\n1,", "2,a"), ('{"text":"', '{"id":2,"text":"a"}')])
def test_an_endless_line_in_a_file_costs_only_itself(opening, note):
    assert gist(file(f"{opening}{'a' * limits.MAX_RECORD_BYTES}\n{note}")) == ["too_large", "2"]
