"""Checks redirects, mirror sessions and sFlow, which address-based ACL rules do not confine."""

from collections.abc import Iterator

from railwright.configdb.config import items_of
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.interfaces import INTERNAL_PORT
from railwright.verify.isolation.switch import CheckedSwitch, span_in

_REMEDY = "remove it, or send the copies to a collector outside the fabric"


def check_copies(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    yield from _redirects(switch)
    for key, entry in switch.table("MIRROR_SESSION").items():
        cause = f"MIRROR_SESSION|{key}"
        for name in items_of(entry.get("dst_port")):
            yield _to_port(switch, cause, name)
        if "dst_ip" in entry:
            yield _to_address(switch, cause, "packets", str(entry["dst_ip"]))
    for key, entry in switch.table("SFLOW_COLLECTOR").items():
        address = str(entry.get("collector_ip"))
        yield _to_address(switch, f"SFLOW_COLLECTOR|{key}", "sampled headers", address)


def _redirects(switch: CheckedSwitch) -> Iterator[Finding]:
    """Reports a redirect in any table and on any port, since all owners share the links."""
    for name, fields in switch.rules.items():
        action = fields.get("PACKET_ACTION", "").upper()
        if action.startswith("REDIRECT") or "REDIRECT_ACTION" in fields:
            table = switch.table("ACL_TABLE").get(name.partition("|")[0], {})
            ports = items_of(fields.get("IN_PORTS") or table.get("ports"))
            message = f"{name} redirects its packets, to any port whatever their address"
            yield switch.finding("Redirect", name, message, "remove it", *ports)


def _to_port(switch: CheckedSwitch, cause: str, name: str) -> Finding | Caveat:
    """Checks a mirror port. Packets are copied before any drop, so a copy bypasses the ACL."""
    ports = switch.ports_behind(name)
    inside = switch.hosts.keys() | switch.links.keys()
    if found := [port for port in ports if port in inside or port.startswith(INTERNAL_PORT)]:
        where = "a host" if ports & switch.hosts.keys() else "another switch, which may route them"
        message = f"{cause} copies packets to {where}"
        return switch.finding("Mirrored", cause, message, _REMEDY, *found)
    return switch.caveat(f"{cause} copies packets to a collector on {name}")


def _to_address(switch: CheckedSwitch, cause: str, what: str, text: str) -> Finding | Caveat:
    if not (address := span_in(text)):
        return switch.unmodelled(cause, "its collector is not an address")
    if switch.has_hosts_in(address):
        message = f"{cause} copies {what} to {text}, which is a host's address"
        return switch.finding("Mirrored", cause, message, _REMEDY)
    return switch.caveat(f"{cause} copies {what} to a collector at {text}")
