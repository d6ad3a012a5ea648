"""The key, certificate and administrator's token of one control plane."""

import base64
import secrets
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

LOOPBACK = "127.0.0.1"
CONTEXT = "railwright-lab"


class Credentials:
    """One key serves TLS and signs service account tokens; its certificate is its own CA."""

    def __init__(self, directory: Path) -> None:
        self.token = secrets.token_urlsafe()
        self.key = directory / "server.key"
        self.certificate = directory / "server.crt"
        self.token_file = directory / "tokens.csv"
        self.kubeconfig = directory / "kubeconfig"

    def write(self, server: str) -> None:
        key = ec.generate_private_key(ec.SECP256R1())
        key_pem = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        certificate_pem = _self_signed(key).public_bytes(serialization.Encoding.PEM)
        _write_private(self.key, key_pem.decode())
        _write_private(self.certificate, certificate_pem.decode())
        _write_private(self.token_file, f"{self.token},admin,admin,system:masters\n")
        _write_private(self.kubeconfig, _kubeconfig(server, certificate_pem, self.token))


def _self_signed(key: ec.EllipticCurvePrivateKey) -> x509.Certificate:
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, CONTEXT)])
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=365))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))]), critical=False
        )
        .sign(key, hashes.SHA256())
    )


def _kubeconfig(server: str, certificate_pem: bytes, token: str) -> str:
    authority = base64.b64encode(certificate_pem).decode()
    cluster = {"server": server, "certificate-authority-data": authority}
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": CONTEXT, "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": "admin"}}],
            "current-context": CONTEXT,
        }
    )


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(text)
