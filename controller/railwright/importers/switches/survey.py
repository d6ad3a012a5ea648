"""What one switch's configuration says about each port, before it is compared with others."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from ipaddress import ip_interface

from railwright.api.scalars import PORT_PATTERN
from railwright.api.switch import Management
from railwright.configdb.config import Config, Entry, Table, entries, items_of, natural
from railwright.configdb.interfaces import ROUTED
from railwright.configdb.spaces import trimmed
from railwright.importers.switches.existing_rules import ExistingRules
from railwright.importers.switches.interfaces import Interfaces
from railwright.importers.switches.sessions import Session, by_interface, sessions_of
from railwright.topology.addresses import AddressSet, Span, spans_in, subnet
from railwright.topology.identity import ADDRESSED
from railwright.topology.lldp import STOCK_NAMES, NeighbourByPort
from railwright.topology.platforms import built_in

_NAME_AND_PORT = re.compile(r"([-\w.]+) ?: ?([-\w./]+)")
_LINK_LOCAL = subnet("fe80::/10")


def whole(value: object, low: int, high: int) -> int | None:
    """Parses a field as a whole number, or returns None if it is not one in this range."""
    is_number = re.fullmatch("[0-9]{1,12}", str(value))
    return int(str(value)) if is_number and low <= int(str(value)) <= high else None


def is_label(text: object, longest: int) -> bool:
    return isinstance(text, str) and re.fullmatch(f"[ -~]{{1,{longest}}}", text) is not None


def is_same_name(one: str, other: str) -> bool:
    """Compares two host names, with or without a domain."""
    shorter, longer = sorted((f"{one.lower()}.", f"{other.lower()}."), key=len)
    return longer.startswith(shorter)


@dataclass(frozen=True)
class Neighbour:
    name: str = ""
    port: str = ""
    type: str = ""
    is_lldp_only: bool = False
    """Whether only LLDP names it. A host can advertise any name over LLDP."""


@dataclass
class Survey:
    name: str
    stored: Config = field(repr=False)
    """The configuration exactly as the switch stores it, including stray spaces."""
    management: Management | None = None
    """How the switch was reached, if it was read directly."""
    branch: str = ""
    """The SONiC release that it reported."""
    lldp: NeighbourByPort = field(default_factory=dict)

    @cached_property
    def config(self) -> Config:
        return trimmed(self.stored)

    @property
    def metadata(self) -> Entry:
        return self.config.get("DEVICE_METADATA", {}).get("localhost", {})

    @property
    def hostname(self) -> str:
        return str(self.metadata.get("hostname", "")).lower()

    @property
    def hwsku(self) -> str:
        return str(self.metadata.get("hwsku", ""))

    @property
    def asn(self) -> int | None:
        router = self.config.get("BGP_GLOBALS", {}).get("default", {})
        return whole(router.get("local_asn", self.metadata.get("bgp_asn")), 1, 2**32 - 1)

    @cached_property
    def ports(self) -> Table:
        """The front-panel ports, without a chassis's internal ones."""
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
        """Returns the ports with this name or alias. One port's alias may be another's name."""
        return [port for port in (name, self._by_alias.get(name, "")) if port in self.ports]

    def speed(self, port: str) -> int | None:
        if "speed" not in self.ports[port]:
            return self._default_speeds.get(port)
        megabits = whole(self.ports[port].get("speed"), 1000, 1_600_000)
        return megabits // 1000 if megabits and not megabits % 1000 else None

    @cached_property
    def _default_speeds(self) -> dict[str, int | None]:
        platform = built_in().get(self.hwsku)
        return {port.name: port.speed_gbps for port in platform.ports} if platform else {}

    @cached_property
    def _subnets(self) -> dict[str, dict[Span, str]]:
        found: dict[str, dict[Span, str]] = {}
        for key, _ in entries(self.config, *ADDRESSED):
            text = key.name.partition("|")[2]
            for span in spans_in([text] if re.fullmatch("[0-9a-fA-F:.]+/[0-9]+", text) else []):
                if not span.overlaps(_LINK_LOCAL):
                    found.setdefault(key.head, {}).setdefault(span, str(ip_interface(text)))
        return found

    @cached_property
    def addresses(self) -> dict[str, dict[Span, str]]:
        """Each interface's address in each subnet, except host ports' tenant-prefix addresses."""
        tenants = AddressSet.of(prefix.span for prefix in self.in_force.tenant_prefixes)
        found = {}
        for name, subnets in self._subnets.items():
            is_isolated = not self.isolated.isdisjoint(self.interfaces.ports_under(name))
            if own := {s: a for s, a in subnets.items() if not (is_isolated and s in tenants)}:
                found[name] = own
        return found

    def addresses_of(self, port: str) -> dict[Span, str]:
        return self.addresses.get(self.interfaces.routed_by(port), {})

    @cached_property
    def _link_local(self) -> set[str]:
        return {
            key.head
            for key, entry in entries(self.config, *ROUTED)
            if entry.get("ipv6_use_link_local_only") == "enable" or "|fe80:" in key.name.lower()
        }

    def is_link_local(self, port: str) -> bool:
        """Whether the port routes with IPv6 link-local addresses alone."""
        return self.interfaces.routed_by(port) in self._link_local and not self.addresses_of(port)

    @cached_property
    def interfaces(self) -> Interfaces:
        return Interfaces(self.config, self.ports, (*self._subnets, *self._link_local))

    @cached_property
    def _sessions(self) -> dict[str, Session]:
        return sessions_of(self.config, self.addresses)

    @cached_property
    def _default_routed(self) -> set[str]:
        """The interfaces that a static default route leaves by."""
        routes = [e for key, e in entries(self.config, "STATIC_ROUTE") if key.name.endswith("/0")]
        hops = [hop for r in routes for f in ("nexthop", "ifname") for hop in items_of(r.get(f))]
        return {name for name, _ in by_interface([(h, Session()) for h in hops], self.addresses)}

    @cached_property
    def _carried(self) -> dict[str, list[str]]:
        """Each port's interfaces that lead to a router, ignoring VLANs with several links."""
        found = defaultdict(list)
        for interface in (*self._sessions, *sorted(self._default_routed)):
            ports = self.interfaces.ports_under(interface) or self.ports_called(interface)
            for port in ports if len({*map(self.interfaces.link, ports)}) == 1 else ():
                found[port].append(interface)
        return dict(found)

    def session(self, port: str) -> Session | None:
        """Returns the BGP session over a port, or its port channel, sub-interface or VLAN."""
        names = self._carried.get(port, ())
        return next((self._sessions[name] for name in names if name in self._sessions), None)

    def has_default_route(self, port: str) -> bool:
        return not self._default_routed.isdisjoint(self._carried.get(port, ()))

    def faces_router(self, interface: str) -> bool:
        name = self.interfaces.link(interface)
        return name in self._sessions or name in self._default_routed

    def speaks_bgp(self, port: str) -> bool:
        """Whether its host may peer. Under default deny, the existing rules already decide that."""
        # A session on a VLAN may be with any of its hosts.
        has_session = self.session(port) or self.interfaces.routed_by(port) in self._sessions
        is_open = bool(has_session) and not self.in_force.denies_by_default
        return is_open or port in self.in_force.bgp_ports

    @cached_property
    def _listed_neighbours(self) -> Table:
        rows = self.config.get("DEVICE_NEIGHBOR", {}).items()
        return {
            port: entry
            for key, entry in rows
            for port in self.ports_called(str(entry.get("local_port", key)))[:1]
        }

    def description(self, port: str) -> str:
        """Returns the port's description, or else its port channel's."""
        channel = self.config.get("PORTCHANNEL", {}).get(self.interfaces.link(port), {})
        return str(self.ports[port].get("description") or channel.get("description", ""))[:255]

    def configured_neighbour(self, port: str) -> Neighbour:
        """Returns the neighbour from DEVICE_NEIGHBOR, a `name:port` description, or BGP."""
        return self._configured[port]

    @cached_property
    def _configured(self) -> dict[str, Neighbour]:
        rows = self.config.get("DEVICE_NEIGHBOR_METADATA", {})
        types = {name.lower(): entry.get("type") for name, entry in rows.items()}
        found = {}
        for port in self.ports:
            listed, session = self._listed_neighbours.get(port, {}), self.session(port)
            name, far_port = str(listed.get("name", "")), str(listed.get("port", ""))
            if not name and (pair := _NAME_AND_PORT.fullmatch(self.description(port))):
                name, far_port = pair.groups()
            name = name or (session.name if session else "")
            kind = types.get(name.lower()) or listed.get("type", "")
            found[port] = Neighbour(name, far_port, str(kind))
        return found

    def neighbour(self, port: str) -> Neighbour:
        """Returns the configured neighbour, with any gaps filled from LLDP."""
        known, (system, lldp_port) = self._configured[port], self.lldp.get(port, ("", ""))
        if not known.name and system and system.lower() not in STOCK_NAMES:
            return Neighbour(system, lldp_port, is_lldp_only=True)
        if not known.port and is_same_name(known.name, system):
            return replace(known, port=lldp_port)
        return known

    def lldp_conflict(self, port: str) -> str:
        """Describes how LLDP contradicts the configuration, or returns ""."""
        neighbour, speaker = self.neighbour(port), self.lldp.get(port)
        if not speaker or speaker.system.lower() in ("", *STOCK_NAMES):
            return ""
        return "" if is_same_name(neighbour.name, speaker.system) else f"LLDP reports {speaker}"

    @cached_property
    def in_force(self) -> ExistingRules:
        return ExistingRules(self.config)

    @cached_property
    def isolated(self) -> set[str]:
        """The ports that Railwright's tables are bound to, directly or by their port channel."""
        return {port for name in self.in_force.ports for port in self.interfaces.ports_under(name)}

    @cached_property
    def queues(self) -> dict[str, dict[int, Entry]]:
        """Each port's unicast queues, with ranges expanded. A chassis also lists other cards'."""
        own = f"{self.hostname}|{self.metadata.get('asic_name', 'asic0')}|".lower()
        found: dict[str, dict[int, Entry]] = defaultdict(dict)
        for key, entry in entries(self.config, "QUEUE"):
            run = re.search(r"\|([0-7])(?:-([0-9]{1,2}))?$", key.name)
            if run and (key.name.count("|") == 1 or key.name.lower().startswith(own)):
                numbers = range(int(run[1]), int(run[2] or run[1]) + 1)
                found[key.port] |= dict.fromkeys(numbers, entry)
        return found
