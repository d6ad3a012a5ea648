"""The ACL tables and rules that a switch's ASIC would hold, read as the switch reads them."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from railwright.configdb.config import Config, Entry, items_of
from railwright.topology.addresses import AddressSet
from railwright.verify.matches import EVERYTHING, read_match
from railwright.verify.packets import ARP, IPV4, IPV6, Packets, sent_to

_COMMON = {"IP_PROTOCOL", "IP_TYPE", "L4_DST_PORT", "L4_SRC_PORT", "L4_DST_PORT_RANGE"}
_COMMON |= {"L4_SRC_PORT_RANGE", "TCP_FLAGS", "VLAN_ID"}
_V4 = {"SRC_IP", "DST_IP", "ETHER_TYPE", "ICMP_TYPE", "ICMP_CODE"}
_V6 = {"SRC_IPV6", "DST_IPV6", "ICMPV6_TYPE", "ICMPV6_CODE", "NEXT_HEADER"}
FILTERS = {
    "L3": _COMMON | _V4,
    "L3V6": _COMMON | _V6,
    "L3V4V6": _COMMON | _V4 | _V6 | {"IN_PORTS"},
}
"""The built-in types that drop and permit, with their matches."""
_RARE = """AETH_SYNDROME BTH_OPCODE DSCP INNER_DST_MAC INNER_ETHER_TYPE INNER_IP_PROTOCOL
    INNER_L4_DST_PORT INNER_L4_SRC_PORT INNER_SRC_IP INNER_SRC_IPV6 INNER_SRC_MAC META_DATA
    OUT_PORT OUT_PORTS TC TUNNEL_TERM TUNNEL_VNI"""
MATCHES = FILTERS["L3V4V6"] | {*_RARE.split()}
"""All that aclorch knows. It discards a type that lists another."""
_ACTIONS = {"PACKET_ACTION", "COUNTER", "REDIRECT_ACTION"}
_ACTIONS |= {"MIRROR_INGRESS_ACTION", "MIRROR_EGRESS_ACTION"}
_PRIORITY = re.compile("0|[1-9][0-9]{0,5}")
_ABOVE_ALL = 1_000_000


class AclRule(NamedTuple):
    name: str
    priority: int
    drops: bool
    ports: frozenset[str] | None
    destinations: AddressSet
    headers: Packets
    is_exact: bool
    """Otherwise it also asks for something that a sender can choose to meet or to avoid."""
    certain: bool
    """Whether the ASIC surely holds it. A doubtful rule may do harm, and is never relied on."""

    @property
    def packets(self) -> Packets:
        return sent_to(self.destinations, self.headers)


@dataclass(frozen=True, eq=False)
class AclTable:
    name: str
    is_ingress: bool
    ports: frozenset[str]
    certain: bool
    rules: list[AclRule] = field(default_factory=list)

    def audiences(self, port: str) -> tuple[frozenset[str] | None, ...]:
        """The values of IN_PORTS that take in a port. Ports with the same meet the same rules."""
        return (None, *self._audiences.get(port, ()))

    def rules_for(self, port: str) -> list[AclRule]:
        return [rule for ports in self.audiences(port) for rule in self._rules.get(ports, ())]

    @cached_property
    def _rules(self) -> dict[frozenset[str] | None, list[AclRule]]:
        found = defaultdict(list)
        for rule in self.rules:
            found[rule.ports].append(rule)
        return found

    @cached_property
    def _audiences(self) -> dict[str, list[frozenset[str]]]:
        found = defaultdict(list)
        for ports in filter(None, self._rules):
            for port in ports:
                found[port].append(ports)
        return found


def rule_fields(config: Config) -> dict[str, dict[str, str]]:
    """Each rule as aclorch reads it, whatever the case of its fields."""
    return {
        name: {f.upper(): v if isinstance(v, str) else ",".join(v) for f, v in entry.items()}
        for name, entry in config.get("ACL_RULE", {}).items()
    }


def acl_tables(config: Config, status: Mapping[str, str] | None = None) -> list[AclTable]:
    """Given STATE_DB's word, those that the ASIC does hold."""
    readers = {}
    bundled = {key.partition("|")[2] for key in config.get("PORTCHANNEL_MEMBER", ())}
    for name, entry in config.get("ACL_TABLE", {}).items():
        kind = str(entry.get("type"))
        custom = {} if kind in FILTERS else config.get("ACL_TABLE_TYPE", {}).get(kind, {})
        matches = FILTERS.get(kind) or {match.upper() for match in items_of(custom.get("MATCHES"))}
        if matches and (status is None or status.get(name) == "Active"):
            is_ingress = str(entry.get("stage", "ingress")).lower() == "ingress"
            ports = frozenset(items_of(entry.get("ports")))
            # One port channel's member or sub-interface among its ports spoils a whole table.
            binds = ports.isdisjoint(bundled) and not any("." in port for port in ports)
            certain = status is not None or (binds and (not custom or _can_filter(custom, matches)))
            table = AclTable(name, is_ingress, ports, certain)
            readers[name] = _Reader(table, matches, bool(custom), config.get("PORT", {}))
    for name, fields in rule_fields(config).items():
        state = None if status is None else status.get(name, "absent")
        if (reader := readers.get(name.partition("|")[0])) and state != "Inactive":
            reader.table.rules.extend(reader.read(name, fields, state))
    return [reader.table for reader in readers.values()]


def _can_filter(kind: Entry, matches: set[str]) -> bool:
    actions, points = (items_of(kind.get(name)) for name in ("ACTIONS", "BIND_POINTS"))
    is_bound = "PORT" in points and {*points} <= {"PORT", "PORTCHANNEL"}
    filters = not actions or ("PACKET_ACTION" in actions and {*actions} <= _ACTIONS)
    return matches <= MATCHES and is_bound and filters


class _Reader:
    def __init__(
        self, table: AclTable, matches: set[str], is_custom: bool, physical: Container[str]
    ) -> None:
        """Only a custom type's matches are known for sure. The others' differ by platform."""
        self.table = table
        self._matches, self._is_custom, self._physical = matches, is_custom, physical
        self._audiences: dict[str, tuple[frozenset[str], bool]] = {}
        self._scope = EVERYTHING
        """A table for one IP version is not relied on to drop the other, nor to spare it."""
        if ("DST_IP" in matches) != ("DST_IPV6" in matches):
            self._scope = IPV4 | ARP if "DST_IP" in matches else IPV6

    def read(self, name: str, fields: dict[str, str], state: str | None) -> Iterator[AclRule]:
        """What cannot be read is taken both in the way that leaks most and that cuts most."""
        action, priority = fields.pop("PACKET_ACTION", "").upper(), fields.pop("PRIORITY", "")
        drops, fits = action == "DROP", bool(fields) and fields.keys() <= self._matches
        is_refused = self._is_custom and not fits and fields.keys() <= MATCHES
        if action == "ACCEPT" or (drops and is_refused):
            return  # Valid YANG, which SONiC never installs.
        ports, exist = self._ports(fields.pop("IN_PORTS")) if "IN_PORTS" in fields else (None, True)
        is_ranked = bool(_PRIORITY.fullmatch(priority))
        is_held = state == "Active" if state else fits and exist and self.table.certain
        certain = is_held and is_ranked and not is_refused and action in ("DROP", "FORWARD")
        rank = int(priority) if is_ranked else _ABOVE_ALL
        match = read_match(fields)
        rule = AclRule(name, rank, drops, ports, *match, certain)
        if not drops or not (beyond := match.destinations - self._scope):
            yield rule
            return
        yield rule._replace(destinations=match.destinations - beyond)
        yield rule._replace(destinations=beyond, certain=False)

    def _ports(self, text: str) -> tuple[frozenset[str] | None, bool]:
        """With whether each is a physical port, as SONiC demands."""
        if text not in self._audiences:
            exist = all(port in self._physical for port in text.split(","))
            self._audiences[text] = frozenset(items_of(text)), exist
        ports, exist = self._audiences[text]
        return ports or None, exist
