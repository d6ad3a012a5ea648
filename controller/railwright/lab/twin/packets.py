"""Finds the ACL rules that a packet hits, from its ingress port, destination and header."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from ipaddress import ip_address, ip_network

from railwright.lab.twin import links
from railwright.lab.twin.config import Config, Entry, items, text

Header = Mapping[str, int | str]
"""A packet's fields under the names that rules match them by, such as IP_PROTOCOL and SRC_IP."""

ROCE: Header = {"IP_PROTOCOL": 17, "L4_DST_PORT": 4791}
_IP_TYPES = {4: ("ANY", "IP", "IPV4ANY"), 6: ("ANY", "IP", "IPV6ANY")}


def rules_hit(
    programmed: Config, port: str, destination_ip: str, header: Header | None = None
) -> Iterator[str]:
    """Yields the winning rule of each ingress table on the port. A deny rule wins a tie."""
    members = (key.partition("|") for key in programmed.get("PORTCHANNEL_MEMBER", ()))
    bind_points = {port, *(channel for channel, _, member in members if member == port)}
    for name, table in programmed.get("ACL_TABLE", {}).items():
        is_bound = not bind_points.isdisjoint(items(table.get("ports", [])))
        if not is_bound or text(table, "stage").lower() == "egress":
            continue
        matching = [
            (int(text(rule, "PRIORITY") or 0), is_deny_rule(rule), key)
            for key, rule in programmed.get("ACL_RULE", {}).items()
            if key.startswith(f"{name}|")
            and _matches(programmed, rule, port, destination_ip, header or ROCE)
        ]
        if matching:
            yield max(matching)[2]


def is_deny_rule(rule: Entry) -> bool:
    return text(rule, "PACKET_ACTION") == "DROP"


@lru_cache(maxsize=65536)
def is_within(ip: str, prefix: str) -> bool:
    return ip_address(ip) in ip_network(prefix, strict=False)


def _sources(config: Config, port: str, header: Header) -> list[str]:
    """Returns the header's source, or else an address in each of the port's subnets."""
    if source := header.get("SRC_IP") or header.get("SRC_IPV6"):
        return [str(source)]
    starts = tuple(f"{name}|" for name in links.interfaces_on(config, port))
    keys = (key for t in links.ADDRESSED for key in config.get(t, ()) if key.startswith(starts))
    return [key.partition("|")[2].partition("/")[0] for key in keys]


def _matches(config: Config, rule: Entry, port: str, destination_ip: str, header: Header) -> bool:
    def is_match(field: str) -> bool:
        if field == "IN_PORTS":
            return port in items(rule[field])
        if field == "IP_TYPE":
            return text(rule, field).upper() in _IP_TYPES[6 if ":" in destination_ip else 4]
        if field in ("DST_IP", "DST_IPV6"):
            return is_within(destination_ip, text(rule, field))
        if field in ("SRC_IP", "SRC_IPV6"):
            return any(is_within(ip, text(rule, field)) for ip in _sources(config, port, header))
        if field in header:
            value, _, mask = text(rule, field).partition("/")
            return (int(header[field]) ^ int(value, 0)) & int(mask or "-1", 0) == 0
        return field == "PRIORITY" or field.endswith("_ACTION")

    return all(map(is_match, rule))
