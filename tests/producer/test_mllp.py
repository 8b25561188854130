"""The listener on loopback, with python-hl7's client, in front of librdkafka's built-in broker."""

import contextlib
import json
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import hl7
import pytest
import trustme
from confluent_kafka import Producer
from hl7.client import MLLPClient

from notesieve.producer.mllp.acknowledgements import Answer, deliver
from notesieve.producer.mllp.frames import frame
from notesieve.producer.mllp.listener import Limits, Listener, parse_address, tls_context
from notesieve.producer.publisher import Publisher
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Note
from notesieve.shared.feeds.columns import ReadOptions
from notesieve.shared.kafka import BrokerError, read_to_end
from notesieve.shared.settings import Settings
from tests.support import feeds
from tests.support.kafka import wait_for
from tests.support.producing import publish

MESSAGE = feeds.oru(feeds.obx("Gout."))
FRAME = frame(MESSAGE.encode())


class Broker:
    def __init__(self):
        self._owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        (broker,) = self._owner.list_topics(timeout=60).brokers.values()
        self.settings = Settings(bootstrap_servers=f"{broker.host}:{broker.port}", broker_timeout=120)

    def stop(self):
        self._owner = None

    def notes(self):
        return [json.loads(record.value()) for record in read_to_end(self.settings, [self.settings.notes_topic])]


@contextlib.contextmanager
def listening(answer=lambda _: Answer("AA"), tls=None, frame_bytes=10_000, idle_seconds=120, connections=8):
    listener = Listener(parse_address("0"), answer, Limits(frame_bytes, idle_seconds, connections), tls)
    thread = threading.Thread(target=listener.serve)
    thread.start()
    try:
        yield listener
    finally:
        listener.stop()
        thread.join()


@contextlib.contextmanager
def publishing(broker, delivery_seconds=120):
    with (
        Publisher(broker.settings, delivery_seconds) as publisher,
        listening(partial(deliver, publisher=publisher, options=ReadOptions())) as listener,
    ):
        yield listener


def connect(listener):
    return socket.create_connection(listener.address, timeout=120)


def ask(client, message):
    return hl7.parse(client.send_message(message).decode().strip("\x0b\x1c\r"))


def exchange(connection, data=FRAME):
    """The answer, or nothing if the listener hangs up."""
    with contextlib.suppress(ConnectionError, ssl.SSLError):
        connection.sendall(data)
        return connection.recv(4096)
    return b""


def test_several_senders_each_get_their_own_acknowledgements_and_kafka_has_every_note():
    def send(sender):
        with MLLPClient(*listener.address) as client:
            for number in range(5):
                name = f"{sender}-{number}"
                answer = ask(client, feeds.oru(feeds.obx("Gout."), note_id=name, control_id=name))
                assert [answer[key] for key in ("MSA.F1", "MSA.F2", "MSH.F3", "MSH.F5")] == ["AA", name, "NLP", "EHR"]

    broker = Broker()
    with publishing(broker) as listener, ThreadPoolExecutor(4) as senders:
        list(senders.map(send, range(4)))
    assert len({note["note_id"] for note in broker.notes()}) == 20


def test_no_note_is_aa_an_unreadable_one_ae_and_no_hl7_ar():
    messages = [feeds.hl7("ADT^A01"), feeds.oru(feeds.obx("^^PDF^Base64^!", "ED")), '{"note_id": "a", "text": "b"}']
    broker = Broker()
    with publishing(broker) as listener, MLLPClient(*listener.address) as client:
        answers = [ask(client, message) for message in messages]
    assert [answer["MSA.F1"] for answer in answers] == ["AA", "AE", "AR"]
    assert "base64" in answers[1]["ERR.F8"]
    assert broker.notes() == []


def test_with_kafka_gone_the_answer_is_ar():
    broker = Broker()
    with publishing(broker, delivery_seconds=1) as listener, MLLPClient(*listener.address) as client:
        broker.stop()
        assert ask(client, MESSAGE)["MSA.F1"] == "AR"


def test_publishing_fails_by_name_when_kafka_goes_before_it_has_every_note():
    def notes():
        broker.stop()
        yield Note(note_id="a", text="Gout.")

    broker = Broker()
    with pytest.raises(BrokerError, match="write to the topic"):
        publish(notes(), broker.settings.model_copy(update={"kafka": {"producer.message.timeout.ms": "500"}}))


def test_a_frame_that_is_cut_short_is_never_delivered():
    received = []
    with listening(lambda message: received.append(message) or Answer("AA")) as listener, connect(listener) as sender:
        assert exchange(sender, b"noise\x0bMSH|^~\\&|half" + FRAME + b"\x0bMSH|^~\\&|half")
    assert received == [MESSAGE.encode()]


def test_a_frame_past_the_limit_is_rejected_by_its_id_and_the_listener_goes_on():
    with listening() as listener:
        with connect(listener) as connection:
            assert b"MSA|AR|C1|the message is larger" in exchange(connection, b"\x0b" + MESSAGE.encode() + bytes(10**6))
        with connect(listener) as connection:
            assert b"MSA|AA" in exchange(connection)


@pytest.mark.parametrize("sent", [b"", b"\x0bMSH|"])
def test_a_silent_sender_is_dropped(sent):
    with listening(idle_seconds=0.2) as listener, connect(listener) as connection:
        assert exchange(connection, sent) == b""


def test_a_connection_past_the_limit_is_closed_until_there_is_room():
    def answered():
        with connect(listener) as connection:
            return exchange(connection)

    with listening(connections=1) as listener:
        with connect(listener) as first:
            assert exchange(first) and not answered()
        wait_for(answered, "room for a connection")


def test_a_stop_waits_for_the_message_in_hand_and_a_bug_is_ar():
    def crash(_):
        listener.stop()
        raise RuntimeError("SECRET")

    with listening(crash) as listener, connect(listener) as connection:
        answer = exchange(connection)
    assert b"MSA|AR" in answer and b"SECRET" not in answer


def test_tls_admits_only_senders_that_the_authority_certified(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")

    def over_tls(issuer):
        context = ssl.create_default_context(cafile=tmp_path / "ca.pem")
        issuer.issue_cert("sender.invalid").configure_cert(context)
        with context.wrap_socket(connect(listener), server_hostname="127.0.0.1") as connection:
            return exchange(connection)

    with listening(tls=tls_context(tmp_path / "server.pem", None, tmp_path / "ca.pem")) as listener:
        with connect(listener) as plain:
            assert b"MSA" not in exchange(plain)
        assert not over_tls(trustme.CA())
        assert b"MSA|AA" in over_tls(authority)
    with pytest.raises(ConfigError, match="PEM"):
        tls_context(tmp_path / "ca.pem", None, None)


def test_an_address_with_no_host_is_loopback():
    assert parse_address("2575") == parse_address(":2575") == ("127.0.0.1", 2575)
    assert parse_address("[::1]:2575") == ("::1", 2575)
    with pytest.raises(ConfigError):
        parse_address("localhost")


@pytest.mark.parametrize(
    ("asked", "outcome", "codes"),
    [
        ("AL|NE", "AA", ["CA"]),
        ("AL|", "AR", ["CE"]),
        ("AL|AL", "AA", ["CA", "AA"]),
        ("AL|AL", "AE", ["CE"]),
        ("NE|AL", "AA", ["AA"]),
        ("NE|NE", "AE", []),
        ("ER|ER", "AA", []),
        ("ER|SU", "AA", ["AA"]),
        ("SU|ER", "AE", ["AE"]),
        ("USA|", "AA", ["AA"]),
    ],
)
def test_enhanced_mode_is_answered_as_it_asks_and_an_acknowledgement_is_not(asked, outcome, codes):
    message = MESSAGE.replace("2.5.1||||", f"2.5.1|||{asked}")
    with listening(lambda _: Answer(outcome)) as listener, connect(listener) as connection:
        connection.sendall(frame(message.encode()) + frame(feeds.hl7("ACK^R01").encode()))
        connection.shutdown(socket.SHUT_WR)
        answers = connection.makefile("rb").read().decode().split("\x1c\r")[:-1]
    assert [hl7.parse(answer.lstrip("\x0b"))["MSA.F1"] for answer in answers] == codes
