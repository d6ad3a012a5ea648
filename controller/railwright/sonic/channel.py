"""Opens a gRPC channel to one switch, secured as its `spec.management` says."""

import asyncio
import logging
import ssl
from functools import cache

import grpc
from cryptography import x509

from railwright.api.limits import SWITCH_BYTES
from railwright.api.switch import Management
from railwright.sonic.credentials import Credentials
from railwright.sonic.switch import SwitchError

log = logging.getLogger(__name__)

# No keepalive: SONiC closes a connection that pings it more often than every few minutes.
_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.max_receive_message_length", SWITCH_BYTES),
    # A rejected Set's error quotes the whole patch, and arrives as metadata.
    ("grpc.max_metadata_size", 8 << 20),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 5000),
    ("grpc.use_local_subchannel_pool", 1),
]


def endpoint(management: Management) -> str:
    host = management.address
    return f"[{host}]:{management.port}" if ":" in host else f"{host}:{management.port}"


def login_for(management: Management, credentials: Credentials) -> tuple[tuple[str, str], ...]:
    """Returns the login as call metadata. Plaintext servers check none, so they are sent none."""
    if not credentials.password or management.transport == "InsecurePlaintext":
        return ()
    if management.transport == "InsecureSkipVerify":
        _warn_once_of_exposure()
    return ("username", credentials.username), ("password", credentials.password)


@cache
def _warn_once_of_exposure() -> None:
    log.warning(
        "With management.transport InsecureSkipVerify, the password goes to whoever answers at a "
        "switch's address; give ca.crt, and set the transport to TLS"
    )


async def open_channel(
    management: Management, credentials: Credentials, seconds: float
) -> grpc.aio.Channel:
    # With an explicit scheme, gRPC cannot take an address such as `unix` for one.
    target = f"dns:///{endpoint(management)}"
    if management.transport == "InsecurePlaintext":
        return grpc.aio.insecure_channel(target, _OPTIONS)
    roots, name = credentials.ca, management.server_name
    if management.transport == "InsecureSkipVerify":
        roots, name = await _presented_certificate(management, seconds)
    tls = grpc.ssl_channel_credentials(roots, credentials.key, credentials.certificate)
    override = [("grpc.ssl_target_name_override", name)] if name else []
    return grpc.aio.secure_channel(target, tls, [*_OPTIONS, *override])


async def _presented_certificate(
    management: Management, seconds: float
) -> tuple[bytes, str | None]:
    """Fetches the server's certificate and name to trust, as gRPC cannot skip verification."""
    address = (management.address, management.port)
    try:
        pem = await asyncio.to_thread(ssl.get_server_certificate, address, timeout=seconds)
    except OSError as error:
        raise SwitchError(f"cannot reach {endpoint(management)} over TLS: {error}") from error
    certificate = x509.load_pem_x509_certificate(pem.encode())
    names = [
        str(name.value)
        for extension in certificate.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
    ]
    common_names = certificate.subject.get_attributes_for_oid(x509.OID_COMMON_NAME)
    names += (str(name.value) for name in common_names)
    return pem.encode(), next(iter(names), None)
