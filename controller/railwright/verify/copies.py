"""Checks what redirects, mirrors or samples packets. No rule on addresses confines these."""

from collections.abc import Iterator

from railwright.configdb.config import items_of
from railwright.verify.findings import Caveat, Finding
from railwright.verify.interfaces import INNER
from railwright.verify.subject import Subject, span_in

_REMEDY = "remove it, or send the copies to a collector outside the fabric"


def check_copies(subject: Subject) -> Iterator[Finding | Caveat]:
    yield from _redirects(subject)
    for key, entry in subject.table("MIRROR_SESSION").items():
        cause = f"MIRROR_SESSION|{key}"
        for name in items_of(entry.get("dst_port")):
            yield _to_port(subject, cause, name)
        if "dst_ip" in entry:
            yield _to_address(subject, cause, "packets", str(entry["dst_ip"]))
    for key, entry in subject.table("SFLOW_COLLECTOR").items():
        address = str(entry.get("collector_ip"))
        yield _to_address(subject, f"SFLOW_COLLECTOR|{key}", "sampled headers", address)


def _redirects(subject: Subject) -> Iterator[Finding]:
    """In any table, on any port: every owner's packets cross the links."""
    for name, fields in subject.rules.items():
        action = fields.get("PACKET_ACTION", "").upper()
        if action.startswith("REDIRECT") or "REDIRECT_ACTION" in fields:
            table = subject.table("ACL_TABLE").get(name.partition("|")[0], {})
            ports = items_of(fields.get("IN_PORTS") or table.get("ports"))
            message = f"{name} redirects its packets, to any port whatever their address"
            yield subject.finding("Redirect", name, message, "remove it", *ports)


def _to_port(subject: Subject, cause: str, name: str) -> Finding | Caveat:
    """A copy is taken before any drop, so one that is routed on gets past the rules."""
    ports = subject.ports_behind(name)
    inside = subject.hosts.keys() | subject.links.keys()
    if found := [port for port in ports if port in inside or port.startswith(INNER)]:
        where = "a host" if ports & subject.hosts.keys() else "another switch, which may route them"
        message = f"{cause} copies packets to {where}"
        return subject.finding("Mirrored", cause, message, _REMEDY, *found)
    return subject.caveat(f"{cause} copies packets to a collector on {name}")


def _to_address(subject: Subject, cause: str, what: str, text: str) -> Finding | Caveat:
    if not (address := span_in(text)):
        return subject.unmodelled(cause, "its collector is no address")
    if subject.has_hosts_in(address):
        message = f"{cause} copies {what} to {text}, which is a host's address"
        return subject.finding("Mirrored", cause, message, _REMEDY)
    return subject.caveat(f"{cause} copies {what} to a collector at {text}")
