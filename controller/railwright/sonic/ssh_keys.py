"""Loads SSH keys: the host keys that a switch may present, and the key to log in with."""

from functools import lru_cache
from io import StringIO

import asyncssh
import paramiko

from railwright.api.switch import Management
from railwright.common.errors import UserError
from railwright.sonic.credentials import ENVIRONMENT, Credentials
from railwright.sonic.switch import SwitchError

# The format that paramiko reads reliably, for each type. It fails on about one P-256 key in twenty
# in OpenSSH's format.
_KEY_READERS: dict[str, tuple[type[paramiko.PKey], str]] = {
    "ecdsa": (paramiko.ECDSAKey, "pkcs1-pem"),
    "ssh-ed25519": (paramiko.Ed25519Key, "openssh"),
    "ssh-rsa": (paramiko.RSAKey, "pkcs1-pem"),
}


def host_name(management: Management) -> str:
    """Returns the switch's name in `known_hosts`."""
    address, port = management.address, management.ssh_port
    return address if port == 22 else f"[{address}]:{port}"


def how_to_trust(management: Management) -> str:
    return (
        f"run `ssh-keyscan -p {management.ssh_port} {management.address}`, compare the key with "
        "the switch's own, and put it in the Secret's known_hosts or the file that "
        f"{ENVIRONMENT['known_hosts']} names"
    )


def host_keys(
    management: Management, credentials: Credentials, *, with_revoked: bool = False
) -> list[asyncssh.SSHKey]:
    """Returns the switch's known keys. Unlike paramiko, asyncssh reads wildcards and `@revoked`."""
    port = None if management.ssh_port == 22 else management.ssh_port
    known = _parsed(credentials.known_hosts or b"")
    if known is None:
        raise SwitchError(f"known_hosts is not in OpenSSH's format; {how_to_trust(management)}")
    listed, _, revoked, *_ = known.match(management.address.lower(), "", port)
    return [key for key in listed if with_revoked or key not in revoked]


@lru_cache(maxsize=4)
def _parsed(known_hosts: bytes) -> asyncssh.SSHKnownHosts | None:
    try:
        return asyncssh.import_known_hosts(known_hosts.decode())
    except ValueError:  # The error quotes the line, which may be from a secret file.
        return None


@lru_cache(maxsize=4)
def login_key(pem: bytes) -> paramiko.PKey:
    key = asyncssh.import_private_key(pem)
    for prefix, (kind, form) in _KEY_READERS.items():
        if key.get_algorithm().startswith(prefix):
            return kind.from_private_key(StringIO(key.export_private_key(form).decode()))
    raise UserError(f"ssh-privatekey is {key.get_algorithm()}; give an Ed25519, ECDSA or RSA key")
