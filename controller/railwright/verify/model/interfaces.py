"""Reads how a switch's ports make up its interfaces, and which VRF each interface is in."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import compress

from railwright.api.switch import Port
from railwright.common.grouping import multimap
from railwright.configdb.config import Config, Entry, whole
from railwright.topology.addresses import Span
from railwright.topology.cabling import PortId
from railwright.topology.identity import ADDRESSED, routed_subnets
from railwright.topology.topology import Topology

DEFAULT_VRF = "default"
ROUTERS = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE")
UNTAGGED = 0
_DEFAULT_MTU = "9100"


class InterfaceMap:
    """VLANs and sub-interfaces are on links. A link is a port channel, or a port in none."""

    def __init__(self, config: Config) -> None:
        self._config, self._ports = config, config.get("PORT", {})
        pairs = [key.partition("|")[::2] for key in config.get("PORTCHANNEL_MEMBER", ())]
        self.channel_of = {port: channel for channel, port in pairs}
        self.members: dict[str, set[str]] = {}
        """The physical ports of each port channel and VLAN."""
        bridged = [key.partition("|")[::2] for key in config.get("VLAN_MEMBER", ())]
        for group, port in (*pairs, *bridged):
            self.members.setdefault(group, set()).update(self.members.get(port, [port]))
        names = {key.partition("|")[0]: None for key in config.get("VLAN_SUB_INTERFACE", ())}
        on_links = (*((link, vlan) for vlan, link in bridged), *((_parent(n), n) for n in names))
        self.on_link = multimap(on_links)
        """The VLANs and sub-interfaces of each link that has any."""

    @cached_property
    def subnets(self) -> Mapping[str, set[Span]]:
        """The subnets of each interface, of any kind."""
        return dict(routed_subnets(self._config, ADDRESSED))

    @cached_property
    def vrfs(self) -> dict[str, str]:
        """The VRF of each interface that is not in the default one."""
        tables = (self._config.get(table, {}) for table in ROUTERS)
        return {
            name: str(vrf)
            for rows in tables
            for name, entry in compress(rows.items(), rows.values())  # Most entries are empty.
            if (vrf := entry.get("vrf_name")) and vrf != DEFAULT_VRF and "|" not in name
        }

    def vrf_of(self, interface: str) -> str:
        return self.vrfs.get(interface, DEFAULT_VRF)

    def entry(self, interface: str, address: str = "") -> Entry | None:
        """Returns the entry of a routed interface, or of one of its addresses."""
        key = f"{interface}|{address}" if address else interface
        return self._config.get(table_of(interface), {}).get(key)

    def ports_behind(self, interface: str) -> set[str]:
        parent = _parent(interface)
        return self.members.get(parent, {parent})

    def link_of(self, port: str) -> str:
        return self.channel_of.get(port, port)

    def by_tag(self, link: str) -> dict[int, str]:
        """Returns the interface that receives each VLAN tag on a link."""
        found = {UNTAGGED: link} if self.entry(link) is not None else {}
        for name in self.on_link.get(link, ()):
            if (tag := self._tag(link, name)) is not None:
                found[tag] = name
        return found

    def _tag(self, link: str, interface: str) -> int | None:
        parent, dot, number = interface.partition(".")
        if not dot:
            member = self._config["VLAN_MEMBER"].get(f"{interface}|{link}", {})
            is_tagged = member.get("tagging_mode") == "tagged"
            return whole(interface.removeprefix("Vlan")) if is_tagged else UNTAGGED
        # In a short name, such as `Eth0.10`, the number is only an index.
        return whole(number if parent == link else (self.entry(interface) or {}).get("vlan"))

    def why_down(self, port: str, interface: str) -> str:
        """Returns what keeps a port from carrying an interface's packets, or ""."""
        if not self._is_up(port):
            return "is shut"
        if port in self.channel_of and (why := self._why_channel_down(self.channel_of[port])):
            return f"is in {self.channel_of[port]}, which {why}"
        if interface == port:
            return ""
        entry = self.entry(interface) if "." in interface else self._row("VLAN", interface)
        return f"has {interface} shut" if entry and entry.get("admin_status") == "down" else ""

    def _why_channel_down(self, channel: str) -> str:
        if (entry := self._row("PORTCHANNEL", channel)) is None:
            return "is missing"
        if entry.get("admin_status") == "down":
            return "is shut"
        is_short = sum(map(self._is_up, self.members[channel])) < (
            whole(entry.get("min_links")) or 1
        )
        return "has fewer members up than its min_links" if is_short else ""

    def _is_up(self, port: str) -> bool:
        return port in self._ports and self._ports[port].get("admin_status") == "up"

    def _row(self, table: str, name: str) -> Entry | None:
        return self._config.get(table, {}).get(name)

    def mtu(self, port: Port) -> str:
        """A port channel sets its members' MTU, and a VLAN may route only smaller packets."""
        entry = self._ports.get(port.name)
        if port.name in self.channel_of:
            entry = self._row("PORTCHANNEL", self.channel_of[port.name]) or entry
        own = str(entry.get("mtu", _DEFAULT_MTU)) if entry else _DEFAULT_MTU
        if port.interface and (vlan := self._row("VLAN", port.interface)):
            return min(own, str(vlan.get("mtu", _DEFAULT_MTU)), key=lambda mtu: whole(mtu) or 0)
        return own

    def why_not_as_declared(self, port: Port) -> str:
        """Compares the port channel, VLAN or sub-interface that the Switch declares."""
        if (channel := self.channel_of.get(port.name)) != port.port_channel:
            return f"is a member of {channel}" if channel else f"is not in {port.port_channel}"
        if port.interface and port.interface not in self.by_tag(port.link).values():
            return f"does not carry {port.interface}"
        return ""


@lru_cache(maxsize=1 << 14)
def table_of(interface: str) -> str:
    if "." in interface:
        return "VLAN_SUB_INTERFACE"
    if interface.startswith("PortChannel"):
        return "PORTCHANNEL_INTERFACE"
    return "VLAN_INTERFACE" if interface.startswith("Vlan") else "INTERFACE"


@lru_cache(maxsize=1 << 14)
def _parent(interface: str) -> str:
    """Returns a sub-interface's link, which its name may shorten as in `Eth0.10` or `Po1.10`."""
    parent = interface.partition(".")[0]
    for short, long in (("Eth", "Ethernet"), ("Po", "PortChannel")):
        if parent.startswith(short) and not parent.startswith(long):
            return long + parent.removeprefix(short)
    return parent


def underlay_vrfs(
    topology: Topology, switch: str, interfaces: InterfaceMap, owners: Mapping[PortId, str]
) -> set[str]:
    """Returns the VRFs that all owners share: the default one, unless the links are in another."""
    if not interfaces.vrfs:
        return {DEFAULT_VRF}
    own = topology.ports_on[switch]
    routed = [p for p in own.by_name.values() if interfaces.entry(p.routed_by) is not None]
    found = {interfaces.vrf_of(port.routed_by) for port in routed if port.peer.switch}
    if not found:  # With no links, it is a VRF that has every host and is not one owner's.
        vrfs = {interfaces.vrf_of(port.routed_by) for port in routed if port.peer.node}
        holders = {*map(owners.get, own.hosts)}
        found = vrfs if len(vrfs) == 1 and (len(holders) > 1 or None in holders) else set()
    return found - {vrf.name for vrf in topology.vrfs.values()} or {DEFAULT_VRF}


def host_vrfs(
    topology: Topology, switch: str, interfaces: InterfaceMap, underlay: set[str]
) -> dict[str, str]:
    """Returns the VRF of each routed host port that is outside the `underlay`'s VRFs."""
    own = topology.ports_on[switch]
    hosts = (own.by_name[port.name] for port in own.hosts) if interfaces.vrfs else ()
    routed = (port for port in hosts if interfaces.entry(port.routed_by) is not None)
    return {p.name: v for p in routed if (v := interfaces.vrf_of(p.routed_by)) not in underlay}


def vnis_of(config: Config) -> dict[str, str]:
    """Returns the VNI of each VRF that has one."""
    given = ((vrf, str(entry.get("vni", "0"))) for vrf, entry in config.get("VRF", {}).items())
    return {vrf: str(whole(vni) or vni) for vrf, vni in given if whole(vni) != 0}
