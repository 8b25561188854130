"""TLS, mutual TLS, SCRAM, tokens and ACLs, against a broker that enforces them."""

import base64
import json
import time

import pytest
import trustme
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

from deploy.kafka.cluster import HOST, Cluster
from notesieve.consumer.worker import running
from notesieve.consumer.worker.replay import replay
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.kafka import await_broker, create_admin
from notesieve.shared.shadow import shadow_settings
from notesieve.shared.topics import ensure_shadow_topics
from tests.chaos.checker import check
from tests.support.kafka import Sandbox, require_launcher, wait_for
from tests.support.workers import Fleet, drain, drained, note, notesieve

pytestmark = pytest.mark.kafka

USER, PASSWORD = "worker", "MARKER-right-password"
TOKEN_SECONDS = 10
TOPIC, GROUP, TRANSACTION = ResourceType.TOPIC, ResourceType.GROUP, ResourceType.TRANSACTIONAL_ID
READ, WRITE = AclOperation.READ, AclOperation.WRITE
# As docs/patient-data.md lists them. A name that ends in "-" or "." is a prefix.
WORKER_ACLS = [
    (READ, TOPIC, "{notes_topic}"),
    (WRITE, TOPIC, "{strong_topic}"),
    (WRITE, TOPIC, "{weak_topic}"),
    (WRITE, TOPIC, "{dead_topic}"),
    (WRITE, TOPIC, "{audit_topic}"),
    (READ, GROUP, "{group}"),
    (WRITE, TRANSACTION, "{group}-"),
]
SHADOW_ACLS = [
    (READ, TOPIC, "{notes_topic}"),
    (WRITE, TOPIC, "shadow."),
    (READ, GROUP, "{group}-shadow-next"),
    (WRITE, TRANSACTION, "{group}-"),
]
REPLAY_ACLS = [
    (READ, TOPIC, "{dead_topic}"),
    (READ, TOPIC, "{notes_topic}"),
    (WRITE, TOPIC, "{notes_topic}"),
    (READ, GROUP, "{group}-replay"),
    (WRITE, TRANSACTION, "{group}-replay"),
]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("keys"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
    client = authority.issue_cert(USER, common_name=USER)
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    client.private_key_pem.write_to_path(folder / "client.key")
    server = authority.issue_cert(HOST)
    (folder / "server.pem").write_bytes(pkcs8(server.private_key_pem.bytes()) + server.cert_chain_pems[0].bytes())
    (folder / "password").write_text(f"{PASSWORD}\n")
    return folder


def pkcs8(key):
    """The one form in which Kafka reads a PEM key."""
    return load_pem_private_key(key, None).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, keys):
    require_launcher()
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keys / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": keys / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:.*CN=([^,]*).*/$1/",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.token.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.token.oauthbearer.sasl.jaas.config": (
            "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
            'unsecuredLoginStringClaim_sub="broker";'
        ),
        "listener.name.scram.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    listeners = {"TLS": "SSL", "MUTUAL": "SSL", "SCRAM": "SASL_SSL", "TOKEN": "SASL_SSL"}
    with Cluster(tmp_path_factory.mktemp("kafka"), listeners=listeners, properties=properties) as cluster:
        admin = create_admin(Sandbox.on(cluster.address()).settings())
        strength = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        upsertion = UserScramCredentialUpsertion(USER, strength, PASSWORD.encode())
        admin.alter_user_scram_credentials([upsertion])[USER].result()
        yield cluster


@pytest.fixture
def sandbox(cluster):
    sandbox = Sandbox.on(cluster.address()).create_topics()
    sandbox.send([note("a"), b"junk"])
    return sandbox


def grant(sandbox, acls):
    bindings = [
        AclBinding(
            kind,
            name.format(**sandbox.values),
            ResourcePatternType.PREFIXED if name.endswith(("-", ".")) else ResourcePatternType.LITERAL,
            f"User:{USER}",
            "*",
            operation,
            AclPermissionType.ALLOW,
        )
        for operation, kind, name in acls
    ]
    admin = create_admin(sandbox.settings())
    for future in admin.create_acls(bindings).values():
        future.result()


def access(cluster, keys, listener, **changes):
    """The settings of a client of this listener."""
    properties = {"security.protocol": "ssl", "ssl.ca.location": str(keys / "ca.pem")}
    if listener == "MUTUAL":
        properties |= {
            "ssl.certificate.location": str(keys / "client.pem"),
            "ssl.key.location": str(keys / "client.key"),
        }
    if listener == "SCRAM":
        login = {"sasl.mechanism": "SCRAM-SHA-512", "sasl.username": USER, "sasl.password": PASSWORD}
        properties |= {"security.protocol": "sasl_ssl", **login}
    properties |= {name.replace("_", "."): value for name, value in changes.items()}
    given = {name: value for name, value in properties.items() if value is not None}
    return {"bootstrap_servers": cluster.address(listener), "kafka": given}


def as_variables(settings):
    properties = {
        f"NOTESIEVE_KAFKA_{name.upper().replace('.', '_')}": value for name, value in settings["kafka"].items()
    }
    return {"NOTESIEVE_BOOTSTRAP_SERVERS": settings["bootstrap_servers"], **properties}


def assert_served(sandbox):
    judgement = check(sandbox)
    assert (judgement.faults, judgement.results) == ({}, 1)


@pytest.mark.parametrize("listener", ["TLS", "MUTUAL"])
def test_a_worker_serves_over_tls(cluster, keys, sandbox, pipeline, listener):
    grant(sandbox, WORKER_ACLS)
    drain(sandbox, pipeline, **access(cluster, keys, listener))
    assert_served(sandbox)


def test_a_worker_serves_with_scram_from_a_password_file_and_the_least_acls(cluster, keys, sandbox, tmp_path):
    grant(sandbox, WORKER_ACLS)
    login = access(cluster, keys, "SCRAM", sasl_password=None, sasl_password_file=str(keys / "password"))
    verbose = {"NOTESIEVE_LOG_LEVEL": "debug", "NOTESIEVE_KAFKA_DEBUG": "conf,security,broker"}
    with Fleet(sandbox, tmp_path, NOTESIEVE_AUDIT_STRONG_RATE="1", **as_variables(login), **verbose) as fleet:
        fleet.start()
        fleet.drain()
        assert fleet.stop() == 0
    assert_served(sandbox)
    assert "SCRAM" in fleet.logs
    assert "MARKER" not in fleet.logs


def test_a_worker_serves_with_msks_login_and_renews_its_tokens(cluster, keys, sandbox, pipeline, monkeypatch):
    """AWS's signer is replaced whole, by one whose short-lived tokens this broker takes."""
    signed = []

    def sign(region):
        now = time.time()
        signed.append(now)
        claims = ({"alg": "none"}, {"sub": USER, "iat": now - 1, "exp": now + TOKEN_SECONDS, "region": region})
        parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in claims]
        return ".".join([*parts, ""]), (now + TOKEN_SECONDS) * 1000

    monkeypatch.setattr("aws_msk_iam_sasl_signer.MSKAuthTokenProvider.generate_auth_token", sign)
    grant(sandbox, WORKER_ACLS)
    login = access(cluster, keys, "TOKEN", security_protocol=None, sasl_mechanism="AWS_MSK_IAM", aws_region="eu-west-1")
    with running(sandbox.settings(**login), pipeline) as thread:
        wait_for(lambda: thread.check() or drained(sandbox)())
        first_expired = time.time() + TOKEN_SECONDS
        wait_for(lambda: signed[-1] > first_expired, "a new token", seconds=30)
    assert_served(sandbox)


@pytest.mark.parametrize("withheld", WORKER_ACLS, ids=lambda acl: acl[2])
def test_without_any_one_of_the_least_acls_the_worker_stops_and_says_so(cluster, keys, sandbox, pipeline, withheld):
    grant(sandbox, [acl for acl in WORKER_ACLS if acl != withheld])
    settings = sandbox.settings(**access(cluster, keys, "SCRAM"))
    with pytest.raises(ConfigError, match="ACLs don't allow it"), running(settings, pipeline) as thread:
        thread.join(120)
    assert not sandbox.records(settings.strong_topic, settings.dead_topic)


def test_a_replay_needs_no_more_than_its_documented_acls(cluster, keys, sandbox, pipeline):
    drain(sandbox, pipeline)
    grant(sandbox, REPLAY_ACLS)
    assert replay(sandbox.settings(**access(cluster, keys, "SCRAM"))).sent == 1


def test_a_shadow_with_the_least_acls_asks_for_its_topics_and_then_serves(cluster, keys, sandbox, pipeline):
    grant(sandbox, SHADOW_ACLS)
    settings = sandbox.settings(shadow="next", since="2020-01-01", **access(cluster, keys, "SCRAM"))
    with pytest.raises(ConfigError, match="topics --shadow next"), running(settings, pipeline) as thread:
        thread.join(120)
    administrator = shadow_settings(sandbox.settings(), "next")
    ensure_shadow_topics(administrator)
    with running(settings, pipeline) as thread:
        wait_for(lambda: thread.check() or sandbox.records(administrator.strong_topic))


def test_a_wrong_password_is_one_line_that_does_not_repeat_it(cluster, keys, sandbox):
    login = as_variables(access(cluster, keys, "SCRAM", sasl_password="MARKER-wrong-password"))
    outcome = notesieve(sandbox, "worker", "--metrics-port", "0", **login)
    assert outcome.returncode == 2
    assert "refused the SASL login" in outcome.stderr.splitlines()[-1]
    assert "MARKER" not in outcome.stderr


def test_a_broker_signed_by_another_authority_is_refused(cluster, keys, sandbox):
    settings = sandbox.settings(**access(cluster, keys, "TLS", ssl_ca_location=str(keys / "other-ca.pem")))
    with pytest.raises(ConfigError, match="certificate"):
        await_broker(settings)


def test_a_client_with_no_certificate_does_not_get_past_mutual_tls(cluster, keys, sandbox):
    anonymous = access(cluster, keys, "MUTUAL", ssl_certificate_location=None, ssl_key_location=None)
    with pytest.raises(NotesieveError, match=r"TLS failed|no broker"):
        await_broker(sandbox.settings(broker_timeout=5, **anonymous))
