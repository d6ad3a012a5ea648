"""Where a switch lets a port's packets go, read from its ACL tables as the switch reads them.

Every table bound to the port applies, and a drop in any of them wins. Within a table
the highest priority decides, and a packet that matches nothing is forwarded.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from railwright.analysis.conditions import roce_meets
from railwright.configdb.config import Config, Entry, items_of, whole
from railwright.fabric.addresses import IPV4_SPACE, IPV6_SPACE, AddressSet, subnet

EVERYTHING = AddressSet.of([IPV4_SPACE, IPV6_SPACE])

_COMMON = {"IP_PROTOCOL", "IP_TYPE", "L4_DST_PORT", "L4_SRC_PORT", "L4_DST_PORT_RANGE"}
_COMMON |= {"L4_SRC_PORT_RANGE", "TCP_FLAGS", "VLAN_ID"}
_V4 = {"SRC_IP", "DST_IP", "ETHER_TYPE", "ICMP_TYPE", "ICMP_CODE"}
_V6 = {"SRC_IPV6", "DST_IPV6", "ICMPV6_TYPE", "ICMPV6_CODE"}
_BUILT_IN_MATCHES = {
    "L3": _COMMON | _V4,
    "L3V6": _COMMON | _V6,
    "L3V4V6": _COMMON | _V4 | _V6 | {"IN_PORTS"},
}
_FAMILY_OF = {
    ("IP_TYPE", "ANY"): EVERYTHING.spans,
    ("IP_TYPE", "IP"): EVERYTHING.spans,
    ("IP_TYPE", "IPV4ANY"): (IPV4_SPACE,),
    ("IP_TYPE", "IPV6ANY"): (IPV6_SPACE,),
    ("ETHER_TYPE", "2048"): (IPV4_SPACE,),
    ("ETHER_TYPE", "0X0800"): (IPV4_SPACE,),
    ("ETHER_TYPE", "0X800"): (IPV4_SPACE,),
    ("ETHER_TYPE", "34525"): (IPV6_SPACE,),
    ("ETHER_TYPE", "0X86DD"): (IPV6_SPACE,),
}
_DESTINATIONS = {"DST_IP": IPV4_SPACE, "DST_IPV6": IPV6_SPACE}
_HIGHEST_PRIORITY = 10**6


class AclRule(NamedTuple):
    name: str
    priority: int
    drops: bool
    ports: frozenset[str] | None
    destinations: AddressSet
    conditions: Mapping[str, str]
    """Matches that a sender can choose to meet or to avoid, its source address among them."""
    redirects: bool
    certain: bool
    """Whether the ASIC surely holds it. A doubtful permit may leak, and cannot be relied on."""


class AclTable(NamedTuple):
    name: str
    is_ingress: bool
    ports: frozenset[str]
    rules: list[AclRule]


class Passage(NamedTuple):
    """Destinations that one rule decides. No rule decides those that match nothing."""

    rule: AclRule | None
    destinations: AddressSet


def acl_tables(config: Config, status: Mapping[str, str] | None = None) -> list[AclTable]:
    """The tables and rules that the ASIC would hold; given STATE_DB's word, those that it does."""
    tables = {}
    for name, entry in config.get("ACL_TABLE", {}).items():
        kind = str(entry.get("type"))
        custom = config.get("ACL_TABLE_TYPE", {}).get(kind)
        matches = set(items_of(custom.get("MATCHES"))) if custom else _BUILT_IN_MATCHES.get(kind)
        if matches and (status is None or status.get(name) == "Active"):
            is_ingress = str(entry.get("stage", "ingress")).lower() == "ingress"
            ports = frozenset(items_of(entry.get("ports")))
            tables[name] = (AclTable(name, is_ingress, ports, []), matches)
    for name, entry in config.get("ACL_RULE", {}).items():
        state = None if status is None else status.get(name, "absent")
        if (found := tables.get(name.partition("|")[0])) and state != "Inactive":
            rule = _rule(name, entry, found[1], state)
            if rule and (rule.certain or not rule.drops):
                found[0].rules.append(rule)
    return [table for table, _ in tables.values()]


def _rule(name: str, entry: Entry, supported: set[str], state: str | None) -> AclRule | None:
    """What cannot be read is taken in the way that lets most through."""
    fields = {field.upper(): ",".join(items_of(value)) for field, value in entry.items()}
    action, priority = fields.pop("PACKET_ACTION", "").upper(), fields.pop("PRIORITY", "")
    if action == "ACCEPT":
        return None  # Valid YANG, which SONiC never installs.
    redirected = action.startswith("REDIRECT") or bool(fields.pop("REDIRECT_ACTION", ""))
    drops, is_sound = action == "DROP", fields.keys() <= supported
    ports = frozenset(fields.pop("IN_PORTS").split(",")) if "IN_PORTS" in fields else None
    # A table for one IP version is not relied on to drop the other.
    families = [space for match, space in _DESTINATIONS.items() if match in supported]
    destinations, conditions = AddressSet.of(families) if drops and families else EVERYTHING, {}
    for field, value in fields.items():
        try:
            spans = [subnet(value)] if field in _DESTINATIONS else _FAMILY_OF[field, value.upper()]
            destinations &= AddressSet.of(spans)
        except (KeyError, ValueError):
            conditions[field] = value
    given = whole(priority)
    rank = _HIGHEST_PRIORITY if given is None else given
    certain = given is not None and (state == "Active" if state else is_sound)
    return AclRule(name, rank, drops, ports, destinations, conditions, redirected, certain)


def may_pass(table: AclTable, port: str, window: AddressSet) -> Iterator[Passage]:
    """What some packet from this port can get past the table. Ties go to the permit."""
    rules = (r for r in _for_port(table, port) if not (r.drops and r.conditions))
    for passage in _decide(sorted(rules, key=lambda r: (-r.priority, r.drops)), window):
        if not (passage.rule and passage.rule.drops):
            yield passage


def roce_drops(
    table: AclTable, port: str, source: AddressSet, window: AddressSet
) -> Iterator[tuple[AclRule, AddressSet]]:
    """Where the table may drop honest RoCE packets at this port. Ties go to the drop."""
    rules = (
        rule
        for rule in _for_port(table, port)
        if (meets := roce_meets(rule.conditions, source)) is not False
        and (rule.drops or (meets and rule.certain))
    )
    for rule, destinations in _decide(
        sorted(rules, key=lambda r: (-r.priority, not r.drops)), window
    ):
        if rule and rule.drops:
            yield rule, destinations


def redirects(table: AclTable, port: str) -> Iterator[AclRule]:
    return (rule for rule in _for_port(table, port) if rule.redirects)


def _for_port(table: AclTable, port: str) -> Iterator[AclRule]:
    return (rule for rule in table.rules if rule.ports is None or port in rule.ports)


def _decide(rules: list[AclRule], undecided: AddressSet) -> Iterator[Passage]:
    for rule in rules:
        if matched := undecided & rule.destinations:
            yield Passage(rule, matched)
            undecided -= matched
    if undecided:
        yield Passage(None, undecided)
