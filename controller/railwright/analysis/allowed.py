"""Which rules pass the traffic that a Fabric allows between all hosts, and no more than that."""

from collections.abc import Iterable, Iterator

from railwright.analysis.acl import AclRule, AclTable
from railwright.api.isolation import Traffic
from railwright.fabric.addresses import AddressSet

_PROTOCOLS = {"TCP": {4: 6, 6: 6}, "UDP": {4: 17, 6: 17}, "ICMP": {4: 1, 6: 58}}


def _matches(traffic: Traffic, version: int) -> Iterator[dict[str, str]]:
    protocol = {"IP_PROTOCOL": str(_PROTOCOLS[traffic.protocol][version])}
    if traffic.port is None:
        yield protocol
        return
    yield protocol | {"L4_DST_PORT": str(traffic.port)}
    if traffic.protocol == "TCP":  # Replies, which have ACK set and so open no connection.
        yield protocol | {"L4_SRC_PORT": str(traffic.port), "TCP_FLAGS": "0x10/0x10"}


def without_allowed(table: AclTable, allowed: Iterable[Traffic]) -> AclTable:
    """The table as all other traffic meets it."""
    matches = [match for traffic in allowed for v in (4, 6) for match in _matches(traffic, v)]
    rules = [r for r in table.rules if r.drops or r.redirects or r.conditions not in matches]
    return table._replace(rules=rules)


def stops(table: AclTable, traffic: Traffic, hosts: AddressSet) -> bool:
    """Whether some of this traffic falls to a rule that drops all that is sent to hosts."""

    def passes(drop: AclRule, match: dict[str, str]) -> bool:
        return any(
            rule.conditions == match
            and rule.certain
            and not rule.drops
            and rule.ports is None
            and rule.priority > drop.priority
            and not drop.destinations - rule.destinations
            for rule in table.rules
        )

    return not all(
        passes(drop, match)
        for drop in table.rules
        if drop.drops and not drop.conditions
        for version in {span.version for span in (drop.destinations & hosts).spans}
        for match in _matches(traffic, version)
    )
