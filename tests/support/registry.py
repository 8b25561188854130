"""A real Schema Registry for tests, and a proxy that gives it a login, TLS, GUIDs and outages.

The registry is the one at TEST_SCHEMA_REGISTRY, else the launcher's. Records are written and read here by Confluent's
own serialisers, so that no test checks our encoding against itself.
"""

import base64
import json
import os
import socket
import threading
import uuid
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from deploy.kafka.cluster import HOST, free_ports
from deploy.registry import local_registry
from tests.support.kafka import require_launcher

SITE_SCHEMA = {
    "type": "record",
    "name": "Report",
    "namespace": "org.example",
    "fields": [{"name": "id", "type": "long"}, {"name": "text", "type": "string"}],
}


@pytest.fixture(scope="session")
def registry_url():
    if url := os.environ.get("TEST_SCHEMA_REGISTRY"):
        yield url
    else:
        require_launcher()
        with local_registry(*free_ports(1)) as url:
            yield url


@pytest.fixture
def proxy(registry_url):
    with proxied(registry_url) as running:
        yield running


def client_of(url):
    from confluent_kafka.schema_registry import SchemaRegistryClient

    return SchemaRegistryClient({"url": url})


def record_schema(**types):
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    return {"type": "record", "name": "Report", "fields": fields}


def serialised(url, schema, *records):
    """The records as a site's producer writes them."""
    from confluent_kafka.schema_registry.avro import AvroSerializer
    from confluent_kafka.serialization import SerializationContext

    subject = uuid.uuid4().hex
    write = AvroSerializer(client_of(url), json.dumps(schema), conf={"subject.name.strategy": lambda *_: subject})
    return [write(record, SerializationContext(subject, "value")) for record in records]


def deserialised(url, *values):
    """The records as a site's subscriber reads them."""
    from confluent_kafka.schema_registry.avro import AvroDeserializer

    read = AvroDeserializer(client_of(url), conf={"subject.name.strategy": lambda *_: None})
    return [read(value) for value in values]


def with_guid(value):
    """The record under the GUID by which the proxy knows its schema."""
    return b"\1" + bytes(12) + value[1:]


class Proxy(ThreadingHTTPServer):
    """`fault` is None, "down", "slow" or an HTTP status. `login` is the USER:PASSWORD to insist on."""

    def __init__(self, target, tls):
        super().__init__((HOST, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.server_port}"
        self.target = urlsplit(target)
        self.fault = self.login = None
        self.is_read_only = False
        self.requests = 0
        self.closing = threading.Event()

    def handle_error(self, *_):
        """Tests break connections on purpose."""


@contextmanager
def proxied(target, tls=None):
    with Proxy(target, tls) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy, given = self.server, self.headers.get("Authorization", "")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.requests += 1
        while proxy.fault == "slow" and not proxy.closing.wait(0.05):
            pass
        if proxy.fault == "down":
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
        elif isinstance(proxy.fault, int):
            self._answer(proxy.fault, b"<html>Try later</html>")
        elif proxy.login and given != f"Basic {base64.b64encode(proxy.login.encode()).decode()}":
            echo = base64.b64decode(given.removeprefix("Basic ")).decode()
            self._answer(401, json.dumps({"error_code": 401, "message": f"{echo} is not known"}).encode())
        elif proxy.is_read_only and body and "/versions" in self.path:
            self._answer(403, b'{"error_code": 40301, "message": "denied"}')
        else:
            self._forward(body)

    do_POST = do_GET

    def _forward(self, body):
        target, path = self.server.target, self.path
        if path.startswith("/schemas/guids/00000000-0000-0000-0000-0000"):
            path = f"/schemas/ids/{uuid.UUID(urlsplit(path).path.rpartition('/')[2]).int}"
        with closing(HTTPConnection(target.netloc, timeout=60)) as connection:
            connection.request(self.command, target.path + path, body, {"Content-Type": "application/json"})
            answer = connection.getresponse()
            self._answer(answer.status, answer.read())

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
