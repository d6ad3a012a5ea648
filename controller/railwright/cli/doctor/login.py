"""Checks whether a switch accepts gNMI writes with no login, and how the password is sent."""

import asyncio
from collections.abc import Iterator

from railwright.api.switch import Management
from railwright.cli.doctor.access import Access, Check
from railwright.configdb.config import Config
from railwright.sonic.anonymous import probe_anonymous_write
from railwright.sonic.credentials import Credentials

_NAME = "gnmi-login"
_HINT = (
    "set server_crt, server_key and ca_crt in GNMI|certs, and port, client_auth=true and "
    "user_auth=cert in GNMI|gnmi; give Railwright's certificate the role "
    "gnmi_config_db_readwrite in GNMI_CLIENT_CERT; then restart the gnmi service"
)
_WRITE_BEFORE_LOGIN = ("Cisco-8101", "Cisco-8102", "Cisco-8223")
"""On these hwskus, 202605's server writes some tables before it checks the login."""


async def login_check(management: Management, ca: bytes | None, access: Access) -> Check:
    """Tries a Set with no login, even if the Switch uses SSH: a stock image always serves gNMI."""
    is_reached = any(check[:2] == ("gnmi", "ok") for check in access.checks)
    # If gNMI did not answer, the port may use a different transport from the Switch's.
    ways = [management.transport] if is_reached else ["InsecurePlaintext", "InsecureSkipVerify"]
    answers = await asyncio.gather(
        *(probe_anonymous_write(management.model_copy(update={"transport": w}), ca) for w in ways)
    )
    port = f"port {management.port}"
    hwsku = str(access.config.get("DEVICE_METADATA", {}).get("localhost", {}).get("hwsku"))
    if "Admitted" in answers:
        problem = f"anyone who reaches {port} can rewrite the switch, with no login"
        return Check(_NAME, "failed", f"{problem}; {_HINT}")
    if "Unclear" in answers:
        problem = f"{port} gave no clear answer to a Set with no login"
        return Check(_NAME, "warning", f"{problem}; try again, and check GNMI|gnmi by hand")
    if "NeedsLogin" in answers and hwsku.startswith(_WRITE_BEFORE_LOGIN):
        problem = f"on {hwsku}, from 202605, a Set can write ACL rules before its login is checked"
        return Check(_NAME, "warning", f"{problem}; require a client certificate: {_HINT}")
    if "NeedsLogin" in answers:
        return Check(_NAME, "ok", "it refuses a Set with no login")
    if "ReadOnly" in answers:
        return Check(_NAME, "ok", "it takes no Set from anyone")
    if is_reached and management.transport != "InsecurePlaintext":
        return Check(_NAME, "ok", "it refuses a connection with no client certificate")
    return Check(_NAME, "note", f"{port} takes no connection from here without a login")


def password_checks(management: Management, login: Credentials, config: Config) -> Iterator[Check]:
    """Yields a check if the password is withheld, exposed, or sent but never checked."""
    if not login.password or management.protocol != "Gnmi":
        return
    user_auth = config.get("GNMI", {}).get("gnmi", {}).get("user_auth", "unset")
    if management.transport == "InsecurePlaintext":
        yield Check("password", "note", "not sent over gNMI: a plaintext server checks no login")
    elif management.transport == "InsecureSkipVerify":
        hint = "give ca.crt, and set management.transport to TLS"
        yield Check("password", "warning", f"it goes to whoever answers at this address; {hint}")
    elif "GNMI" in config and "password" not in user_auth:
        problem = f"it is sent over gNMI and not checked, since user_auth is {user_auth}"
        hint = "set user_auth: password in GNMI|gnmi, or leave the password out"
        yield Check("password", "warning", f"{problem}; {hint}")


def settings_checks(config: Config) -> Iterator[Check]:
    """Warns of absent GNMI fields, which SONiC's start-up script passes on as the word null."""
    table = config.get("GNMI", {})
    needed = {"certs": ("server_crt", "server_key", "ca_crt"), "gnmi": ("port",)}
    for key in sorted(table.keys() & needed.keys()):
        if absent := [field for field in needed[key] if field not in table[key]]:
            problem = f"GNMI|{key} has no {' or '.join(absent)}, so the gNMI server cannot start"
            yield Check("gnmi-settings", "warning", f"{problem}; set it, and restart the service")
