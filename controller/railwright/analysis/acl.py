"""Where a switch lets a port's packets go, read from its ACL tables as the switch reads them.

Every ingress table bound to the port applies, and a drop in any of them wins. Within a table
the highest priority decides, and a packet that matches nothing is forwarded.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from railwright.configdb.config import Config, Entry, items_of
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
    ("ETHER_TYPE", "0X86DD"): (IPV6_SPACE,),
}
_ROCE = {"IP_PROTOCOL": "17", "L4_DST_PORT": "4791"}


class AclRule(NamedTuple):
    name: str
    priority: int
    drops: bool
    ports: frozenset[str] | None
    destinations: AddressSet
    conditions: Mapping[str, str]
    """Matches that a sender can choose to meet or to avoid, its source address among them."""

    def matches_roce_from(self, source: AddressSet) -> bool:
        return all(
            any(source.within(subnet(value)))
            if field in ("SRC_IP", "SRC_IPV6")
            else _ROCE.get(field) == value
            for field, value in self.conditions.items()
        )


class AclTable(NamedTuple):
    name: str
    ports: frozenset[str]
    rules: list[AclRule]


class Passage(NamedTuple):
    """Destinations that one rule decides. No rule decides those that match nothing."""

    rule: AclRule | None
    destinations: AddressSet


def ingress_tables(config: Config, status: Mapping[str, str] | None = None) -> list[AclTable]:
    """The tables and rules that the ASIC would hold; given STATE_DB's word, those that it does."""
    tables = {}
    for name, entry in config.get("ACL_TABLE", {}).items():
        kind = str(entry.get("type"))
        custom = config.get("ACL_TABLE_TYPE", {}).get(kind)
        matches = set(items_of(custom.get("MATCHES"))) if custom else _BUILT_IN_MATCHES.get(kind)
        is_ingress = str(entry.get("stage", "ingress")).lower() == "ingress"
        if matches and is_ingress and (status is None or status.get(name) == "Active"):
            tables[name] = (AclTable(name, frozenset(items_of(entry.get("ports"))), []), matches)
    for name, entry in config.get("ACL_RULE", {}).items():
        if found := tables.get(name.partition("|")[0]):
            rule = _rule(name, entry, found[1])
            # A permit that is not confirmed may be in force all the same; a drop may not be.
            state = "Active" if status is None else status.get(name)
            if rule and state != "Inactive" and (state == "Active" or not rule.drops):
                found[0].rules.append(rule)
    return [table for table, _ in tables.values()]


def _rule(name: str, entry: Entry, supported: set[str]) -> AclRule | None:
    """None for a rule that SONiC would not install."""
    fields = {field.upper(): ",".join(items_of(value)) for field, value in entry.items()}
    action, priority = fields.pop("PACKET_ACTION", "").upper(), fields.pop("PRIORITY", "")
    if action not in ("DROP", "FORWARD") or not priority.isdecimal() or fields.keys() - supported:
        return None
    ports = frozenset(fields.pop("IN_PORTS").split(",")) if "IN_PORTS" in fields else None
    destinations, conditions = EVERYTHING, {}
    if (
        not supported >= {"DST_IP", "DST_IPV6"}
        and supported & {"DST_IP", "DST_IPV6"}
        and action == "DROP"
    ):
        destinations = AddressSet.of([IPV4_SPACE if "DST_IP" in supported else IPV6_SPACE])
    for field, value in fields.items():
        try:
            span = subnet(value) if field.endswith(("_IP", "_IPV6")) else None
        except ValueError:
            return None
        if span and field.startswith("DST_"):
            destinations &= AddressSet.of([span])
        elif family := _FAMILY_OF.get((field, value.upper())):
            destinations &= AddressSet.of(family)
        else:
            conditions[field] = value
    return AclRule(name, int(priority), action == "DROP", ports, destinations, conditions)


def may_pass(table: AclTable, port: str, window: AddressSet) -> Iterator[Passage]:
    """What some packet from this port can get past the table. Ties go to the permit."""
    rules = (r for r in _for_port(table, port) if not (r.drops and r.conditions))
    for passage in _decide(sorted(rules, key=lambda r: (-r.priority, r.drops)), window):
        if not (passage.rule and passage.rule.drops):
            yield passage


def roce_drops(
    table: AclTable, port: str, source: AddressSet, window: AddressSet
) -> Iterator[Passage]:
    """Where the table may drop this port's honest RoCE packets. Ties go to the drop."""
    rules = (r for r in _for_port(table, port) if r.matches_roce_from(source))
    for passage in _decide(sorted(rules, key=lambda r: (-r.priority, not r.drops)), window):
        if passage.rule and passage.rule.drops:
            yield passage


def _for_port(table: AclTable, port: str) -> Iterator[AclRule]:
    return (rule for rule in table.rules if rule.ports is None or port in rule.ports)


def _decide(rules: list[AclRule], undecided: AddressSet) -> Iterator[Passage]:
    for rule in rules:
        if matched := undecided & rule.destinations:
            yield Passage(rule, matched)
            undecided -= matched
    if undecided:
        yield Passage(None, undecided)
