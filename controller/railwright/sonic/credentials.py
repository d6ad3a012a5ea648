"""Loads the credentials for switches from a Secret or from the environment."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_ssh_private_key

from railwright.common.errors import UserError

ENVIRONMENT = {
    "username": "RAILWRIGHT_USERNAME",
    "password": "RAILWRIGHT_PASSWORD",
    "ca.crt": "RAILWRIGHT_CA_FILE",
    "tls.crt": "RAILWRIGHT_CERT_FILE",
    "tls.key": "RAILWRIGHT_KEY_FILE",
    "ssh-privatekey": "RAILWRIGHT_SSH_KEY_FILE",
    "known_hosts": "RAILWRIGHT_KNOWN_HOSTS_FILE",
}
"""Each key of the Secret, and the equivalent environment variable."""


@dataclass(frozen=True)
class Credentials:
    username: str = ""
    password: str = field(default="", repr=False)
    ca: bytes | None = field(default=None, repr=False)
    certificate: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)
    ssh_key: bytes | None = field(default=None, repr=False)
    known_hosts: bytes | None = field(default=None, repr=False)

    @classmethod
    def from_secret(cls, secret: Mapping[str, Any]) -> "Credentials":
        source = f"Secret {secret['metadata'].get('namespace')}/{secret['metadata']['name']}"
        try:
            values = {k: base64.b64decode(v) for k, v in (secret.get("data") or {}).items()}
            values |= {k: v.encode() for k, v in (secret.get("stringData") or {}).items()}
        except (AttributeError, TypeError, ValueError):
            hint = "data holds base64, and stringData quoted text"
            raise UserError(f"{source} is malformed; {hint}") from None
        if values and not values.keys() & ENVIRONMENT.keys():
            raise UserError(f"{source} has no key that is read; use {', '.join(ENVIRONMENT)}")
        return cls._checked(values, {key: f"{key} in {source}" for key in ENVIRONMENT})

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Credentials":
        values = {}
        for key, variable in ENVIRONMENT.items():
            if value := environment.get(variable):
                try:
                    is_file = variable.endswith("_FILE")
                    values[key] = Path(value).read_bytes() if is_file else value.encode()
                except OSError as error:
                    problem = f"{variable} does not name a readable file ({error.strerror})"
                    raise UserError(f"{problem}; set it to the file's path") from None
        return cls._checked(values, ENVIRONMENT)

    @classmethod
    def _checked(cls, values: Mapping[str, bytes], names: Mapping[str, str]) -> "Credentials":
        """Validates each value, because gRPC reports a bad one only as a failed connection."""
        proof = "ssh-privatekey" if "ssh-privatekey" in values else "password"
        for one, other in (("username", proof), ("tls.crt", "tls.key")):
            if (one in values) != (other in values):
                raise UserError(f"{names[one]} and {names[other]} go together; give both")
        login = {}
        for key in ("username", "password"):
            # `echo` and editors end a file with a line break that is no part of the value.
            login[key] = values.get(key, b"").decode(errors="replace").rstrip("\r\n")
            if not (login[key].isascii() and login[key].isprintable()):
                raise UserError(f"{names[key]} must be printable ASCII, which is all gRPC carries")
        for key in values.keys() & {"ca.crt", "tls.crt", "tls.key", "ssh-privatekey"}:
            try:
                if key == "ssh-privatekey" and b"BEGIN OPENSSH" in values[key]:
                    load_ssh_private_key(values[key], password=None)
                elif key in ("tls.key", "ssh-privatekey"):
                    load_pem_private_key(values[key], password=None)
                else:
                    x509.load_pem_x509_certificates(values[key])
            except (TypeError, ValueError, UnsupportedAlgorithm):
                raise UserError(f"{names[key]} is not usable; give unencrypted PEM") from None
        files = ("ca.crt", "tls.crt", "tls.key", "ssh-privatekey", "known_hosts")
        return cls(login["username"], login["password"], *map(values.get, files))
