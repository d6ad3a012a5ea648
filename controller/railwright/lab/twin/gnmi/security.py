"""Who may connect, read and write."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import grpc

from railwright.lab.twin.config import Config, items, lookup
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.pki import Identity


@dataclass(frozen=True)
class Caller:
    """What a call says about who made it. Whatever it leaves out is empty."""

    common_name: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Security:
    """TLS, and the ways to log in. Where both ways are set up, either one is enough.

    With `client_ca`, a client needs a certificate from it and a role for the common name, such as
    "gnmi_config_db_readwrite". Roles come from the switch's GNMI_CLIENT_CERT table, or `roles`.
    """

    identity: Identity
    client_ca: bytes | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both a username and a password, or neither")

    def credentials(self) -> grpc.ServerCredentials:
        return grpc.ssl_server_credentials(
            [(self.identity.key, self.identity.certificate)],
            root_certificates=self.client_ca,
            require_client_auth=self.client_ca is not None,
        )

    def admit(self, caller: Caller, config: Config, database: str, *, writing: bool) -> None:
        if self.username is None and self.client_ca is None:
            return
        if self.username and (caller.username, caller.password) == (self.username, self.password):
            return
        name = caller.common_name
        roles = (lookup(config, "GNMI_CLIENT_CERT", name) or {}).get("role", self.roles.get(name))
        if self.client_ca is None or not roles:
            raise Rejected(grpc.StatusCode.UNAUTHENTICATED, "Unauthenticated")
        target = "gnmi_other" if database == "OTHERS" else f"gnmi_{database.lower()}"
        if f"{target}_noaccess" in items(roles):
            raise Rejected(grpc.StatusCode.UNKNOWN, f"{name} does not have access, target {target}")
        if writing and f"{target}_readwrite" not in items(roles):
            message = f"{name} does not have write access, target {target}"
            raise Rejected(grpc.StatusCode.UNKNOWN, message)
