"""Logs in to Amazon MSK by IAM: OAUTHBEARER, with tokens that AWS's library signs from the usual credentials."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from notesieve.shared.errors import ConfigError

_MECHANISM = "AWS_MSK_IAM"  # as Java clients name it; librdkafka has no such mechanism
_MECHANISM_PROPERTIES = ("sasl.mechanism", "sasl.mechanisms")
_REGION_PROPERTY = "aws.region"
_REGION_IN_HOST = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")


@dataclass(frozen=True, slots=True)
class MskLogin:
    region: str

    @classmethod
    def asked_for(cls, properties: Mapping[str, Any]) -> Self | None:
        if all(properties.get(name, "").upper() != _MECHANISM for name in _MECHANISM_PROPERTIES):
            return None
        in_host = _REGION_IN_HOST.search(properties["bootstrap.servers"])
        if region := properties.get(_REGION_PROPERTY) or (in_host and in_host[1]):
            return cls(region)
        raise ConfigError(f"the brokers' names give no AWS region: set the Kafka property {_REGION_PROPERTY}")

    def applied_to(self, properties: Mapping[str, Any]) -> dict[str, Any]:
        self.token()  # the client would wait ten seconds for a token, and then not say why it got none
        ours = (*_MECHANISM_PROPERTIES, _REGION_PROPERTY)
        others = {name: value for name, value in properties.items() if name not in ours}
        return {"security.protocol": "sasl_ssl", **others, "sasl.mechanism": "OAUTHBEARER", "oauth_cb": self.token}

    def token(self, _config: str | None = None) -> tuple[str, float]:
        """Gives a token and its expiry in seconds. The client calls it again before then."""
        try:
            from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
        except ImportError:
            raise ConfigError(f"{_MECHANISM} needs AWS's signer: pip install aws-msk-iam-sasl-signer-python") from None
        try:
            token, expiry_ms = MSKAuthTokenProvider.generate_auth_token(self.region)
        except Exception as error:  # its message may quote a credential
            raise ConfigError(f"found no usable AWS credentials for {_MECHANISM} ({type(error).__name__})") from None
        return token, expiry_ms / 1000
