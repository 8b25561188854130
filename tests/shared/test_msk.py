import base64
import os
import sys
import time
from urllib.parse import parse_qs, urlparse

import pytest

from notesieve.shared.errors import ConfigError
from notesieve.shared.kafka import create_admin, create_consumer, create_producer
from notesieve.shared.msk import MskLogin

IAM = {"sasl.mechanism": "AWS_MSK_IAM"}


@pytest.fixture(autouse=True)
def no_aws(monkeypatch, tmp_path):
    """AWS's library finds none of this machine's credentials, and asks no metadata service for any."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CREDENTIAL_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "empty"))
    (tmp_path / "empty").touch()
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "INVENTED")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "invented")


@pytest.mark.parametrize(
    ("properties", "region"),
    [
        ({"bootstrap.servers": "b-1.c.abc.c2.kafka.eu-west-1.amazonaws.com:9098"}, "eu-west-1"),
        ({"bootstrap.servers": "boot-x.c1.kafka-serverless.us-east-2.amazonaws.com:9098"}, "us-east-2"),
        ({"bootstrap.servers": "kafka.example:9098", "aws.region": "ap-south-1"}, "ap-south-1"),
    ],
)
def test_a_token_is_signed_for_the_brokers_region_and_expires_in_seconds(properties, region):
    token, expiry = MskLogin.asked_for(IAM | properties).token()
    query = parse_qs(urlparse(base64.urlsafe_b64decode(token + "==").decode()).query)
    assert query["Action"] == ["kafka-cluster:Connect"]
    assert query["X-Amz-Credential"][0].endswith(f"/{region}/kafka-cluster/aws4_request")
    assert expiry == pytest.approx(time.time() + 900, abs=60)


def test_every_kind_of_client_takes_the_login(nowhere, monkeypatch):
    settings, token, askers = nowhere.settings(kafka=IAM | {"aws.region": "eu-west-1"}), MskLogin.token, []
    monkeypatch.setattr(MskLogin, "token", lambda login, *config: askers.append(bool(config)) or token(login))
    create_consumer(settings, "group").close()
    create_producer(settings)
    create_admin(settings)
    assert askers.count(True) == 3


def test_what_is_missing_is_named(nowhere, monkeypatch):
    with pytest.raises(ConfigError, match=r"aws\.region"):
        create_admin(nowhere.settings(kafka=IAM))
    settings = nowhere.settings(kafka=IAM | {"aws.region": "eu-west-1"})
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")  # the search ends at this half of a pair
    with pytest.raises(ConfigError, match="no usable AWS credentials"):
        create_admin(settings)
    monkeypatch.setitem(sys.modules, "aws_msk_iam_sasl_signer", None)
    with pytest.raises(ConfigError, match="pip install"):
        create_admin(settings)
