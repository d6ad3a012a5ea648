"""What one switch's configuration says of each port, before it is compared with any other."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_interface

from railwright.api.scalars import PORT_PATTERN
from railwright.api.switch import Management
from railwright.configdb.config import Config, Entry, Table, entries, items_of, natural
from railwright.design.in_force import InForce
from railwright.fabric.addresses import AddressSet, Span, spans_in, subnet
from railwright.fabric.identity import ADDRESSED, memberships
from railwright.fabric.lldp import STOCK_NAMES, Heard

_SESSIONS = (
    "BGP_GLOBALS_LISTEN_PREFIX",
    "BGP_INTERNAL_NEIGHBOR",
    "BGP_NEIGHBOR",
    "BGP_VOQ_CHASSIS_NEIGHBOR",
)
_LINK_LOCAL = subnet("fe80::/10")


def whole(value: object, low: int, high: int) -> int | None:
    """A field's number, if it has one in this range."""
    is_number = re.fullmatch("[0-9]{1,12}", str(value))
    return int(str(value)) if is_number and low <= int(str(value)) <= high else None


def is_label(text: object, longest: int) -> bool:
    return isinstance(text, str) and re.fullmatch(f"[ -~]{{1,{longest}}}", text) is not None


def is_same_name(one: str, other: str) -> bool:
    """With or without a domain."""
    shorter, longer = sorted((f"{one.lower()}.", f"{other.lower()}."), key=len)
    return longer.startswith(shorter)


@dataclass(frozen=True)
class Neighbour:
    name: str = ""
    port: str = ""
    type: str = ""
    is_hearsay: bool = False
    """Whether only LLDP names it, in which a host can say anything."""


@dataclass
class Survey:
    name: str
    config: Config = field(repr=False)
    management: Management | None = None
    """How it was reached, if it was."""
    branch: str = ""
    """The release that it said it runs."""
    heard: Heard = field(default_factory=dict)

    @property
    def metadata(self) -> Entry:
        return self.config.get("DEVICE_METADATA", {}).get("localhost", {})

    @property
    def hostname(self) -> str:
        return str(self.metadata.get("hostname", "")).lower()

    @property
    def hwsku(self) -> str:
        return str(self.metadata.get("hwsku", ""))

    @cached_property
    def ports(self) -> Table:
        """The front panel. A chassis has inner ports too."""
        found = self.config.get("PORT", {})
        names = (name for name in found if re.fullmatch(PORT_PATTERN, name) and len(name) <= 15)
        return {
            name: found[name]
            for name in sorted(names, key=natural)
            if found[name].get("role", "Ext") == "Ext"
        }

    @cached_property
    def _by_alias(self) -> dict[str, str]:
        return {str(entry.get("alias")): name for name, entry in self.ports.items()}

    def ports_called(self, name: str) -> list[str]:
        """One port's alias may be another's name."""
        return [port for port in (name, self._by_alias.get(name, "")) if port in self.ports]

    def speed(self, port: str) -> int | None:
        megabits = whole(self.ports[port].get("speed"), 1000, 1_600_000)
        return megabits // 1000 if megabits and not megabits % 1000 else None

    @cached_property
    def addresses(self) -> dict[str, dict[Span, str]]:
        """One for each subnet of each interface, less those that host ports have from tenants."""
        found: dict[str, dict[Span, str]] = {}
        lent = AddressSet.of(prefix.span for prefix in self.in_force.tenant_prefixes)
        for key, _ in entries(self.config, *ADDRESSED):
            text = key.name.partition("|")[2]
            for span in spans_in([text] if re.fullmatch("[0-9a-fA-F:.]+/[0-9]+", text) else []):
                if not (span.overlaps(_LINK_LOCAL) or (span in lent and key.head in self.isolated)):
                    found.setdefault(key.head, {}).setdefault(span, str(ip_interface(text)))
        return found

    @cached_property
    def groups(self) -> dict[str, str]:
        return memberships(self.config)

    @cached_property
    def subinterfaces(self) -> dict[str, str]:
        """One for each port that has any. `Eth4.10` is short for `Ethernet4.10`."""
        names = (key.head for key, _ in entries(self.config, "VLAN_SUB_INTERFACE"))
        return {re.sub(r"^Eth(?=\d)", "Ethernet", name.partition(".")[0]): name for name in names}

    def routed_by(self, port: str) -> str:
        """The interface that holds its addresses: its port channel, or else itself."""
        group = self.groups.get(port, "")
        return group if group.startswith("PortChannel") else port

    def ports_under(self, interface: str) -> list[str]:
        """The ports that carry a VLAN, a port channel or a subinterface, or else the port."""
        parent = re.sub(r"^Eth(?=\d)", "Ethernet", interface.partition(".")[0])
        names = self._members.get(re.sub(r"^Po(?=\d)", "PortChannel", parent), [parent])
        ports = (port for name in names for port in self._members.get(name, [name]))
        return [port for port in ports if port in self.ports]

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key, _ in entries(self.config, "VLAN_MEMBER", "PORTCHANNEL_MEMBER"):
            found[key.head].append(key.name.partition("|")[2])
        return dict(found)

    @cached_property
    def _bgp_peers(self) -> dict[str, str]:
        """The interfaces with a BGP peer, and its name if given."""
        peers = {
            key.name.rpartition("|")[2]: str(entry.get("name", ""))
            for key, entry in entries(self.config, *_SESSIONS)
        }
        for _, entry in entries(self.config, "BGP_PEER_RANGE"):
            peers = dict.fromkeys(items_of(entry.get("ip_range")), "") | peers
        return self._with_interfaces(peers)

    @cached_property
    def _routers(self) -> dict[str, str]:
        """The same, and those with a default route's next hop."""
        routes = (e for key, e in entries(self.config, "STATIC_ROUTE") if key.name.endswith("/0"))
        hops = {hop: "" for route in routes for hop in items_of(route.get("nexthop"))}
        return self._with_interfaces(hops) | self._bgp_peers

    def _with_interfaces(self, peers: dict[str, str]) -> dict[str, str]:
        named = {span: name for peer, name in peers.items() for span in spans_in([peer])}
        reached = AddressSet.of(named)
        for interface, addresses in self.addresses.items():
            for peer in (peer for span in addresses for peer in reached.within(span)):
                peers[interface] = peers.get(interface) or named.get(peer, "")
        return peers

    def faces_router(self, interface: str) -> bool:
        return self.routed_by(interface) in self._routers

    def speaks_bgp(self, port: str) -> bool:
        """Under default deny, someone has already decided which hosts may."""
        has_session = port in self._bgp_peers and not self.in_force.denies_by_default
        return has_session or port in self.in_force.bgp_ports

    @cached_property
    def _listed_neighbours(self) -> Table:
        rows = self.config.get("DEVICE_NEIGHBOR", {}).items()
        return {
            port: entry
            for key, entry in rows
            for port in self.ports_called(str(entry.get("local_port", key)))[:1]
        }

    def neighbour(self, port: str) -> Neighbour:
        """By DEVICE_NEIGHBOR, or a description of the form `name:port`, or LLDP, or BGP."""
        listed = self._listed_neighbours.get(port, {})
        name, far_port = str(listed.get("name", "")), str(listed.get("port", ""))
        description = str(self.ports[port].get("description", ""))
        if not name and (found := re.fullmatch(r"([-\w.]+):([-\w./]+)", description)):
            name, far_port = found.groups()
        system, heard_port = self.heard.get(port, ("", ""))
        if not name and system and system.lower() not in STOCK_NAMES:
            return Neighbour(system, heard_port, is_hearsay=True)
        name = name or self._routers.get(self.routed_by(port), "")
        if not far_port and is_same_name(name, system):
            far_port = heard_port
        known = self.config.get("DEVICE_NEIGHBOR_METADATA", {}).get(name, {})
        return Neighbour(name, far_port, str(known.get("type") or listed.get("type", "")))

    def dissent(self, port: str) -> str:
        """What LLDP says against the configuration, if anything."""
        neighbour, speaker = self.neighbour(port), self.heard.get(port)
        if not speaker or speaker.system.lower() in ("", *STOCK_NAMES):
            return ""
        return "" if is_same_name(neighbour.name, speaker.system) else f"by LLDP it hears {speaker}"

    @cached_property
    def in_force(self) -> InForce:
        return InForce(self.config)

    @property
    def isolated(self) -> set[str]:
        return self.in_force.ports

    @cached_property
    def queues(self) -> dict[str, dict[int, Entry]]:
        """Each port's unicast queues, with ranges spelt out. A chassis lists other cards' too."""
        own = f"{self.hostname}|{self.metadata.get('asic_name', 'asic0')}|".lower()
        found: dict[str, dict[int, Entry]] = defaultdict(dict)
        for key, entry in entries(self.config, "QUEUE"):
            run = re.search(r"\|([0-7])(?:-([0-9]{1,2}))?$", key.name)
            if run and (key.name.count("|") == 1 or key.name.lower().startswith(own)):
                numbers = range(int(run[1]), int(run[2] or run[1]) + 1)
                found[key.port] |= dict.fromkeys(numbers, entry)
        return found
