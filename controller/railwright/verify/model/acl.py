"""Reads CONFIG_DB into the ACL tables and rules that aclorch would program into the ASIC."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from railwright.common.grouping import group_by, multimap
from railwright.configdb.config import Config, Entry, items_of
from railwright.topology.addresses import AddressSet
from railwright.verify.model.matches import EVERYTHING, read_match
from railwright.verify.model.packets import ALL, ARP, IPV4, IPV6, Packets, sent_to

_COMMON = {"IP_PROTOCOL", "IP_TYPE", "L4_DST_PORT", "L4_SRC_PORT", "L4_DST_PORT_RANGE"}
_COMMON |= {"L4_SRC_PORT_RANGE", "TCP_FLAGS", "VLAN_ID"}
_V4 = {"SRC_IP", "DST_IP", "ETHER_TYPE", "ICMP_TYPE", "ICMP_CODE"}
_V6 = {"SRC_IPV6", "DST_IPV6", "ICMPV6_TYPE", "ICMPV6_CODE", "NEXT_HEADER"}
FILTERS = {
    "L3": _COMMON | _V4,
    "L3V6": _COMMON | _V6,
    "L3V4V6": _COMMON | _V4 | _V6 | {"IN_PORTS"},
}
"""The built-in table types that can permit and deny, with the match fields of each."""
_RARE = """AETH_SYNDROME BTH_OPCODE DSCP INNER_DST_MAC INNER_ETHER_TYPE INNER_IP_PROTOCOL
    INNER_L4_DST_PORT INNER_L4_SRC_PORT INNER_SRC_IP INNER_SRC_IPV6 INNER_SRC_MAC META_DATA
    OUT_PORT OUT_PORTS TC TUNNEL_TERM TUNNEL_VNI"""
MATCHES = FILTERS["L3V4V6"] | {*_RARE.split()}
"""Every match field that aclorch knows. It discards a table type that lists any other."""
_ACTIONS = {"PACKET_ACTION", "COUNTER", "REDIRECT_ACTION"}
_ACTIONS |= {"MIRROR_INGRESS_ACTION", "MIRROR_EGRESS_ACTION"}
_BIND_POINTS = {"PORT", "PORTCHANNEL"}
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
    """False if the rule also matches on a field that is not modelled, which a sender controls."""
    certain: bool
    """Whether the ASIC surely holds it. An uncertain rule may do harm, and is never relied on."""

    @property
    def packets(self) -> Packets:
        return sent_to(self.destinations, self.headers)

    @property
    def ignores_headers(self) -> bool:
        return self.headers is ALL


@dataclass(frozen=True, eq=False)
class AclTable:
    name: str
    is_ingress: bool
    ports: frozenset[str]
    """The ports and port channels that it is bound to, and the members of those."""
    certain: bool
    rules: list[AclRule] = field(default_factory=list)

    def in_ports_of(self, port: str) -> tuple[frozenset[str] | None, ...]:
        """Returns the IN_PORTS values that cover a port. Ports with equal results share rules."""
        return (None, *self._in_ports.get(port, ()))

    def rules_for(self, port: str) -> list[AclRule]:
        return [rule for ports in self.in_ports_of(port) for rule in self._rules.get(ports, ())]

    @cached_property
    def _rules(self) -> dict[frozenset[str] | None, list[AclRule]]:
        return group_by(self.rules, lambda rule: rule.ports)

    @cached_property
    def _in_ports(self) -> dict[str, list[frozenset[str]]]:
        return multimap((port, ports) for ports in filter(None, self._rules) for port in ports)


def rule_fields(config: Config) -> dict[str, dict[str, str]]:
    """Returns each rule's fields in upper case, since aclorch ignores their case."""
    return {
        name: {f.upper(): v if isinstance(v, str) else ",".join(v) for f, v in entry.items()}
        for name, entry in config.get("ACL_RULE", {}).items()
    }


def acl_tables(
    config: Config,
    status: Mapping[str, str] | None = None,
    rules: Mapping[str, dict[str, str]] | None = None,
) -> list[AclTable]:
    """Returns the filtering tables. With STATE_DB's `status`, returns only the active ones.

    `rules` are the configuration's `rule_fields`, if the caller has them.
    """
    readers = {}
    bundled = dict(key.partition("|")[::-2] for key in config.get("PORTCHANNEL_MEMBER", ()))
    for name, entry in config.get("ACL_TABLE", {}).items():
        kind = str(entry.get("type"))
        custom = {} if kind in FILTERS else config.get("ACL_TABLE_TYPE", {}).get(kind, {})
        matches = FILTERS.get(kind) or {match.upper() for match in items_of(custom.get("MATCHES"))}
        if matches and (status is None or status.get(name) == "Active"):
            is_ingress = str(entry.get("stage", "ingress")).lower() == "ingress"
            ports = frozenset(items_of(entry.get("ports")))
            # SONiC rejects a whole table that lists a port channel's member or a sub-interface.
            binds = ports.isdisjoint(bundled) and not any("." in port for port in ports)
            members = {port for port, channel in bundled.items() if channel in ports}
            fits = not custom or _can_filter(custom, matches, has_channels=bool(members))
            table = AclTable(
                name, is_ingress, ports | members, status is not None or (binds and fits)
            )
            readers[name] = _Reader(table, matches, bool(custom), config.get("PORT", {}))
    for name, fields in (rules or rule_fields(config)).items():
        state = None if status is None else status.get(name, "absent")
        if (reader := readers.get(name.partition("|")[0])) and state != "Inactive":
            reader.table.rules.extend(reader.read(name, {**fields}, state))
    return [reader.table for reader in readers.values()]


def _can_filter(kind: Entry, matches: set[str], *, has_channels: bool) -> bool:
    actions, points = (items_of(kind.get(name)) for name in ("ACTIONS", "BIND_POINTS"))
    is_bound = {"PORT", "PORTCHANNEL" if has_channels else "PORT"} <= {*points} <= _BIND_POINTS
    filters = not actions or ("PACKET_ACTION" in actions and {*actions} <= _ACTIONS)
    return matches <= MATCHES and is_bound and filters


class _Reader:
    def __init__(
        self, table: AclTable, matches: set[str], is_custom: bool, physical: Container[str]
    ) -> None:
        """Match fields are known for sure only for a custom type: built-in ones vary by ASIC."""
        self.table = table
        self._matches, self._is_custom, self._physical = matches, is_custom, physical
        self._in_ports: dict[str, tuple[frozenset[str], bool]] = {}
        self._scope = EVERYTHING
        """A table for one IP version is not relied on either to drop or to pass the other."""
        if ("DST_IP" in matches) != ("DST_IPV6" in matches):
            self._scope = IPV4 | ARP if "DST_IP" in matches else IPV6

    def read(self, name: str, fields: dict[str, str], state: str | None) -> Iterator[AclRule]:
        """Yields a rule, marked inexact or uncertain where part of it cannot be interpreted."""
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
        """Parses IN_PORTS, and returns whether all are physical ports, as SONiC requires."""
        if text not in self._in_ports:
            exist = all(port in self._physical for port in text.split(","))
            self._in_ports[text] = frozenset(items_of(text)), exist
        ports, exist = self._in_ports[text]
        return ports or None, exist
