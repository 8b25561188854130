"""A marker is planted in every field of every note and in the secrets, and the worker is led down its error paths."""

import base64
import json

import pytest

from tests.support.workers import Fleet, note, notesieve

MARKER = "ZQXMARKER"
SECRETS = {
    "NOTESIEVE_KAFKA_SASL_PASSWORD": MARKER,
    "NOTESIEVE_KAFKA_SSL_KEY_PASSWORD": MARKER,
    "NOTESIEVE_LOG_LEVEL": "debug",
}


def marked(number, text="Pneumonia.", **changes):
    fields = dict.fromkeys(("source", "patient_id", "note_type", "appends"), MARKER) | {"metadata": {MARKER: MARKER}}
    return note(f"{MARKER}{number}", f"{MARKER} {text} {MARKER}", **fields | changes)


def document(content_type, data):
    attachment = {"contentType": content_type, "data": base64.b64encode(data.encode()).decode()}
    return {
        "resourceType": "DocumentReference",
        "id": MARKER,
        "status": "current",
        "content": [{"attachment": attachment}],
    }


UNREADABLE = [
    MARKER.encode(),
    b"\xff\xfe\x00" + MARKER.encode(),
    json.dumps(marked(1)).encode()[:-9],
    b"\x00\x00\x00\x00\x01\x02" + MARKER.encode(),
    marked(2, revision=MARKER),
    marked(3, status=MARKER),
    marked(4, timestamp=MARKER),
    marked(5, metadata=[MARKER]),
    marked(6, patient_id={MARKER: MARKER}),
    {"note_id": MARKER, MARKER: MARKER},
    f"MSH|^~\\&|{MARKER}|{MARKER}|||{MARKER}||MDM^T02|{MARKER}|P|2.5||||||{MARKER}\rOBX|1|ED|||^{MARKER}^^Base64^{MARKER}".encode(),
    f'<ClinicalDocument xmlns="urn:hl7-org:v3"><{MARKER}>&{MARKER};</{MARKER}x>'.encode(),
    document("application/pdf", f"%PDF-1.4\n1 0 obj <</{MARKER} {MARKER}>> {MARKER}"),
    document(f"image/{MARKER}", f"\x00\x01\x02{MARKER}\x00" * 9),
]


def assert_clean(text):
    assert MARKER.lower() not in text.lower()


@pytest.mark.kafka
def test_no_marker_reaches_logs_metrics_or_listings_on_any_path_that_a_note_can_take(bare_kafka, tmp_path):
    kafka, topics = bare_kafka, bare_kafka.settings()
    kafka.create_topics(config={topics.weak_topic: {"max.message.bytes": "6000"}})
    too_large = marked(7, metadata={MARKER: MARKER * 1000})
    kafka.send([marked(8), *UNREADABLE, too_large, marked(9, "POISON-RAISE")], key=MARKER, headers={MARKER: MARKER})
    with Fleet(kafka, tmp_path, NOTESIEVE_KAFKA_CONSUMER_GROUP_INSTANCE_ID="a", **SECRETS) as fleet:
        worker = fleet.start()
        fleet.drain()
        pages = [worker.get(path)[1] for path in ("/metrics", "/healthz", "/readyz")]
        fleet.stop()
        kafka.send([marked(10, "POISON-HANG")], key=MARKER)
        for fault in ({"TEST_BROKEN": "RAISE"}, {"TEST_BROKEN": "BACKEND"}, {"TEST_BROKEN": "SPIN"}, {}):
            with fleet.spawn(NOTESIEVE_BATCH_TIMEOUT="2", **fault) as doomed:
                assert doomed.process.wait(180) != 0
            fleet.ended.append(doomed)
    listing = notesieve(kafka, "dead-letters", **SECRETS)

    for path_taken in (
        "dead_letter",
        "note_raised",
        "batch_aborted",
        "probe_raised",
        "fallen off",
        "Timeout",
        "stalled",
    ):
        assert path_taken in fleet.logs
    assert "notesieve_entities_total" in pages[0]
    assert len(listing.stdout.splitlines()) == len(UNREADABLE) + 2
    assert_clean("\n".join([fleet.logs, *pages, listing.stdout, listing.stderr]))


@pytest.mark.parametrize(
    "arguments",
    [
        ["-X", MARKER],
        ["-X", f"sasl.password.file={MARKER}"],
        ["-X", f"sasl.pasword={MARKER}"],
        ["-X", "security.protocol=ssl", "-X", f"ssl.key.pem={MARKER}"],
        ["--metrics-port", MARKER],
        ["--config", "broken.toml"],
    ],
)
def test_no_secret_reaches_a_configuration_error(tmp_path, monkeypatch, nowhere, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.toml").write_text(f"[kafka]\nsasl.password = {MARKER}\n")
    outcome = notesieve(nowhere, "worker", *arguments, NOTESIEVE_METRICS_PORT="0", **SECRETS)
    assert outcome.returncode == 2
    assert_clean(outcome.stdout + outcome.stderr)
