"""Which ACL rules a packet hits. All that is known of it is its port and its destination."""

from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from railwright.lab.twin.config import Config, Entry, items, text


def rules_hit(programmed: Config, port: str, destination_ip: str) -> Iterator[str]:
    """The winning rule of each ingress table on the port. Between equals, a drop wins."""
    destination = ip_address(destination_ip)
    members = (key.partition("|") for key in programmed.get("PORTCHANNEL_MEMBER", ()))
    bind_points = {port, *(channel for channel, _, member in members if member == port)}
    for name, table in programmed.get("ACL_TABLE", {}).items():
        is_bound = not bind_points.isdisjoint(items(table.get("ports", [])))
        if not is_bound or text(table, "stage").lower() == "egress":
            continue
        matching = [
            (int(text(rule, "PRIORITY") or 0), drops(rule), key)
            for key, rule in programmed.get("ACL_RULE", {}).items()
            if key.startswith(f"{name}|") and _matches(rule, port, destination)
        ]
        if matching:
            yield max(matching)[2]


def drops(rule: Entry) -> bool:
    return text(rule, "PACKET_ACTION") == "DROP"


def _matches(rule: Entry, port: str, destination: IPv4Address | IPv6Address) -> bool:
    def holds(field: str) -> bool:
        if field == "IN_PORTS":
            return port in items(rule[field])
        if field in ("DST_IP", "DST_IPV6"):
            return destination in ip_network(text(rule, field), strict=False)
        return field == "PRIORITY" or field.endswith("_ACTION")

    return all(map(holds, rule))
