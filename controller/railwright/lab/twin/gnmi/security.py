"""The gNMI server's TLS, authentication and authorisation."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import grpc

from railwright.lab.twin.config import Config, items, lookup, text
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.pki import Identity
from railwright.lab.twin.switch import TwinSwitch


@dataclass(frozen=True)
class Caller:
    """The credentials that a call presents. Those that it leaves out are empty."""

    common_name: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Security:
    """A switch's certificates and its one account. The GNMI table decides which are checked.

    A switch with no GNMI table requires a client certificate if `client_ca` is set, and a password
    if `username` is. A certificate's role, such as "gnmi_config_db_readwrite", comes from the
    switch's GNMI_CLIENT_CERT table, or else from `roles`.
    """

    identity: Identity
    client_ca: bytes | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ignores_table: bool = False
    """For simulating a real switch, whose own certificates are not available."""

    def __post_init__(self) -> None:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both a username and a password, or neither")

    def at_start(self, switch: TwinSwitch) -> "TlsSettings | None":
        """Returns the settings at start-up. None is plaintext, which ignores `user_auth`."""
        if self.ignores_table or "GNMI" not in switch.config:
            login = "password" if self.username else "cert" if self.client_ca else "none"
            return TlsSettings(self, login, self.client_ca is not None)
        certs, server = (lookup(switch.config, "GNMI", key) for key in ("certs", "gnmi"))
        if certs is None:
            return None
        # SONiC's start-up script passes an absent field on as "null". The server then waits for
        # ever for a file of that name.
        starts = certs.keys() >= {"ca_crt", "server_crt", "server_key"}
        if server is None:
            return TlsSettings(self, "none", verifies_clients=False, starts=starts)
        login = text(server, "user_auth") or ("cert" if switch.version >= "202511" else "none")
        verifies_clients = text(server, "client_auth") != "false"
        return TlsSettings(self, login, verifies_clients, starts and "port" in server)


@dataclass(frozen=True)
class TlsSettings:
    """The settings that a server read at start-up. CONFIG_DB changes apply only on a restart."""

    security: Security
    user_auth: str
    verifies_clients: bool
    starts: bool = True

    def credentials(self) -> grpc.ServerCredentials:
        identity, authority = self.security.identity, self.security.client_ca
        return grpc.ssl_server_credentials(
            [(identity.key, identity.certificate)],
            # With no client CA, trust a certificate that has signed no client.
            (authority or identity.certificate) if self.verifies_clients else None,
            require_client_auth=self.verifies_clients,
        )

    def admit(self, caller: Caller, config: Config, database: str, *, writing: bool) -> None:
        security, name = self.security, caller.common_name
        if not self.starts:
            raise Rejected(grpc.StatusCode.UNAVAILABLE, "failed to connect to all addresses")
        is_known = (caller.username, caller.password) == (security.username, security.password)
        if self.user_auth == "none" or (self.user_auth == "password" and is_known):
            return
        entry = lookup(config, "GNMI_CLIENT_CERT", name) or {}
        roles = entry.get("role", security.roles.get(name))
        if self.user_auth != "cert" or not self.verifies_clients or not roles:
            raise Rejected(grpc.StatusCode.UNAUTHENTICATED, "Unauthenticated")
        target = "gnmi_other" if database == "OTHERS" else f"gnmi_{database.lower()}"
        for role in (f"{target}_noaccess", *[f"{target}_readonly"] * writing):
            if role in items(roles):
                message = f"{name} does not have access, target {target}, role {role}"
                raise Rejected(grpc.StatusCode.UNKNOWN, message)
        if writing and f"{target}_readwrite" not in items(roles):
            message = f"{name} does not have write access, target {target}"
            raise Rejected(grpc.StatusCode.UNKNOWN, message)
