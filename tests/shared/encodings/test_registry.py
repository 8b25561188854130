import json
import ssl
import uuid

import pytest
import trustme
from confluent_kafka.schema_registry import Schema
from cryptography.hazmat.primitives import serialization

from deploy.kafka.cluster import HOST, free_ports
from notesieve.shared.encodings.events import EventReader, NotAnEvent, RegistryUnavailable, encoder_for, open_registry
from notesieve.shared.encodings.framing import unframe
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Note, ResultEvent
from notesieve.shared.settings import Settings
from notesieve.shared.sources import load_settings
from tests.support.commands import events_of
from tests.support.registry import SITE_SCHEMA, client_of, proxied, serialised

pytestmark = pytest.mark.registry


@pytest.fixture(scope="module")
def schema_id(registry_url):
    return unframe(*serialised(registry_url, SITE_SCHEMA, {"id": 1, "text": ""})).schema_id


def registry_at(url, **settings):
    return open_registry(
        Settings(schema_registry=url, **{f"schema_registry_{name}": settings[name] for name in settings})
    )


def problem_of(registry, schema_id):
    with pytest.raises(RegistryUnavailable) as raised:
        registry.schema(schema_id)
    return str(raised.value)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("down", "no answer"),
        ("slow", "in time"),
        (503, "503"),
        (403, "403"),
        (404, "URL"),
        (302, "302"),
        (200, "no answer"),
    ],
)
def test_a_registry_that_cannot_answer_is_never_taken_for_a_missing_schema(proxy, schema_id, fault, cause):
    registry = registry_at(proxy.url, timeout=0.3 if fault == "slow" else 60)
    proxy.fault = fault
    assert cause in problem_of(registry, schema_id)
    assert cause in problem_of(registry, uuid.uuid4())


def test_a_closed_port_and_a_wrong_path_are_named(registry_url):
    assert "refused" in problem_of(registry_at(f"http://{HOST}:{free_ports(1)[0]}"), 1)
    assert "check the URL" in problem_of(registry_at(registry_url + "/wrong"), 1)
    assert "check the URL" in problem_of(registry_at(registry_url + "/wrong"), uuid.uuid4())


def test_a_schema_is_fetched_once_and_a_missing_one_is_asked_for_again(proxy, schema_id):
    registry = registry_at(proxy.url)
    assert [registry.schema(schema_id).name for _ in range(2)] == ["org.example.Report"] * 2
    assert [registry.schema(9_999_999).reason for _ in range(2)] == ["unknown_schema"] * 2
    assert proxy.requests == 3


def test_a_refused_login_shows_no_secret_and_a_mended_password_file_is_taken_up(proxy, schema_id, tmp_path):
    proxy.login, file = "site:right: pässword", tmp_path / "password"
    file.write_text("WRONG\n")
    registry = registry_at(proxy.url, user="site", password_file=file)
    problem = problem_of(registry, schema_id)
    assert "refused the login" in problem and "WRONG" not in problem
    file.write_text("right: pässword\r\n", encoding="utf-8")
    assert registry.schema(schema_id).name == "org.example.Report"


def test_a_login_comes_from_the_environment_or_the_url_and_stays_out_of_reprs(proxy, schema_id):
    proxy.login = "site:SECRET"
    apart = {"": proxy.url, "_USER": "site", "_PASSWORD": "SECRET"}
    for given in (apart, {"": proxy.url.replace("//", "//site:SECRET@")}):
        settings = load_settings(environment={f"NOTESIEVE_SCHEMA_REGISTRY{name}": given[name] for name in given})
        assert open_registry(settings).schema(schema_id).name == "org.example.Report"
        assert "SECRET" not in repr(settings)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"schema_registry": None, "encoding_out": "avro"}, "needs --schema-registry"),
        ({"schema_registry": "site:SECRET@localhost:8081"}, "https?://"),
        ({"schema_registry": f"http://site:SECRET@{HOST}", "schema_registry_user": "site"}, "either there or apart"),
        ({"schema_registry_password": "SECRET"}, "needs schema_registry_user"),
        ({"schema_registry_user": "site", "schema_registry_password_file": "SECRET"}, "No such file"),
        ({"schema_registry_ca": "absent.pem"}, "No such file"),
        ({"schema_registry_cert": __file__}, "PEM"),
    ],
)
def test_wrong_settings_are_refused_before_any_call(flags, cause):
    with pytest.raises(ConfigError) as raised:
        open_registry(load_settings({"schema_registry": f"https://{HOST}"} | flags, environment={}))
    assert cause in str(raised.value) and "SECRET" not in str(raised.value)


def test_tls_checks_the_server_and_shows_a_client_certificate(registry_url, schema_id, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(HOST).configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    ca, cert, key = (tmp_path / name for name in ("ca.pem", "cert.pem", "key.pem"))
    ours = authority.issue_cert("worker.example")
    authority.cert_pem.write_to_path(ca)
    ours.cert_chain_pems[0].write_to_path(cert)
    ours.private_key_pem.write_to_path(key)
    with proxied(registry_url, tls) as proxy:
        assert "not trusted" in problem_of(registry_at(proxy.url, cert=cert, key=key), schema_id)
        problem_of(registry_at(proxy.url, ca=ca), schema_id)
        assert proxy.requests == 0
        assert registry_at(proxy.url, ca=ca, cert=cert, key=key).schema(schema_id).name == "org.example.Report"

        secret, form = serialization.load_pem_private_key(key.read_bytes(), None), serialization.PrivateFormat.PKCS8
        key.write_bytes(
            secret.private_bytes(serialization.Encoding.PEM, form, serialization.BestAvailableEncryption(b"word"))
        )
        with pytest.raises(ConfigError, match="password"):
            registry_at(proxy.url, ca=ca, cert=cert, key=key)
        assert registry_at(proxy.url, ca=ca, cert=cert, key=key, key_password="word").schema(schema_id).name


def test_the_right_to_read_is_enough_once_the_schema_is_registered(proxy, registry_url):
    topic, proxy.is_read_only = uuid.uuid4().hex, True
    with pytest.raises(RegistryUnavailable, match="403"):
        registry_at(proxy.url).encoder(topic, Note)
    note = Note(note_id="n", text="Gout.")
    written = registry_at(registry_url).encoder(topic, Note).encode(note)
    assert registry_at(proxy.url).encoder(topic, Note).encode(note) == written


def test_a_subject_with_an_incompatible_schema_is_a_wrong_setting(registry_url):
    topic, client = uuid.uuid4().hex, client_of(registry_url)
    client.register_schema(f"{topic}-value", Schema(json.dumps(SITE_SCHEMA), "AVRO"))
    client.set_compatibility(f"{topic}-value", "BACKWARD")
    with pytest.raises(ConfigError, match=f"{topic}-value is incompatible"):
        registry_at(registry_url).encoder(topic, ResultEvent)


def test_a_reader_passes_over_foreign_records_but_never_over_our_avro_for_want_of_a_registry(registry_url):
    settings = Settings(schema_registry=registry_url, encoding_out="avro")
    event = events_of("Gout.")[0]
    value = encoder_for(settings, uuid.uuid4().hex, ResultEvent).encode(event)
    reader = EventReader(settings)
    assert reader.read(ResultEvent, value) == reader.read(ResultEvent, event.model_dump_json().encode()) == event
    foreign = serialised(registry_url, SITE_SCHEMA, {"id": 7, "text": "SECRET"})
    for record in (None, b"SECRET", value[:-3], b"\0\0\xff\xff\xff" + value[5:], *foreign):
        with pytest.raises(NotAnEvent) as raised:
            reader.read(ResultEvent, record)
        assert "SECRET" not in str(raised.value)
    with pytest.raises(ConfigError, match="--schema-registry"):
        EventReader(Settings()).read(ResultEvent, value)
