"""Reads from a switch's configuration how its ASIC classifies, buffers and hashes packets."""

from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from railwright.lab.twin import links
from railwright.lab.twin.config import Entry, integer, items, lookup, metadata, numbers, text
from railwright.lab.twin.switch import TwinSwitch

_FIVE_TUPLE = ["SRC_IP", "DST_IP", "IP_PROTOCOL", "L4_SRC_PORT", "L4_DST_PORT"]
_DEFAULT_POOL_BYTES = 16_000_000


class Marking(NamedTuple):
    least_bytes: int
    most_bytes: int
    top_probability: float


class Asic:
    """A snapshot of one switch's forwarding behaviour, valid until the switch changes."""

    def __init__(self, switch: TwinSwitch) -> None:
        self.config = switch.programmed()
        live = links.live_ports(self.config, switch.dead_links)
        self.live = links.forwarding_ports(self.config, live)
        self.sessions = links.session_states(self.config, live, switch.dead_sessions)
        """By VRF and peer."""
        own_as = text(lookup(self.config, "BGP_GLOBALS", "default"), "local_asn")
        self.asn = own_as or metadata(self.config, "bgp_asn")
        self._vrfs = {name: interface.vrf for name, interface in switch.asic.interfaces.items()}
        # Cached, because they are called for every queue pair that crosses the switch.
        self.speed, self.headroom = cache(self._speed), cache(self._headroom)
        self._mapped, self._bindings = cache(self._look_up), cache(self._by_index)

    def _speed(self, port: str) -> float:
        """Returns the port's speed in bytes a second."""
        return integer(lookup(self.config, "PORT", port), "speed", 100_000) * 1e6 / 8

    def addresses(self, interface: str) -> list[str]:
        """Returns an interface's addresses in CIDR form."""
        return self._addresses.get(interface, [])

    def interface(self, port: str) -> str:
        """Returns the port's interface: a sub-interface only if nothing else is routed."""
        link = self.link(port)
        name = self._parents.get(link, link)
        return name if name in self._vrfs else min(self._sub_interfaces.get(link, [name]))

    def link(self, port: str) -> str:
        """Returns the port's port channel, or else the port."""
        parent = self._parents.get(port, "")
        return parent if parent.startswith("PortChannel") else port

    def members(self, port: str) -> list[str]:
        """Returns the ports of its port channel, or else the port alone."""
        return self._members.get(self.link(port), [port])

    def vrf(self, port: str) -> str:
        """Returns the VRF that the ASIC has the port's interface in, or "" for the default one."""
        return self._vrfs.get(self.interface(port), "")

    def interfaces_by_vrf(self, port: str) -> dict[str, str]:
        """Returns the port's own interface, and its working sub-interfaces in other VRFs."""
        names = self._sub_interfaces.get(self.link(port), ())
        entries = ((name, lookup(self.config, "VLAN_SUB_INTERFACE", name)) for name in names)
        found = {self._vrfs[name]: name for name, e in entries if text(e, "admin_status") != "down"}
        return found | {self.vrf(port): self.interface(port)}

    def host_addresses(self, port: str) -> list[str]:
        """Returns the first address, other than the port's own, in each of its subnets."""
        hosts = filter(None, map(links.host_address, self.addresses(self.interface(port))))
        return [host.partition("/")[0] for host in hosts]

    def traffic_class(self, port: str, dscp: int) -> int:
        return self._mapped(port, "dscp_to_tc_map", "DSCP_TO_TC_MAP", dscp, 0)

    def group(self, port: str, traffic_class: int) -> int:
        return self._mapped(port, "tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP", traffic_class, 0)

    def queue(self, port: str, traffic_class: int) -> int:
        return self._mapped(port, "tc_to_queue_map", "TC_TO_QUEUE_MAP", traffic_class, 0)

    def pfc_priorities(self, port: str) -> list[int]:
        return numbers(lookup(self.config, "PORT_QOS_MAP", port), "pfc_enable")

    def paused_queue(self, port: str, priority: int) -> int | None:
        """Returns the queue that a pause of this priority stops, or None if the port ignores it."""
        if priority not in self.pfc_priorities(port):
            return None
        table = "MAP_PFC_PRIORITY_TO_QUEUE"
        return self._mapped(port, "pfc_to_queue_map", table, priority, priority)

    def _headroom(self, port: str, group: int) -> int | None:
        """Returns a priority group's headroom in bytes, or None if the group is lossy."""
        if group not in self.pfc_priorities(port):
            return None
        return integer(self._group_profile(port, group), "xoff", 0)

    def room(self, port: str, group: int) -> float:
        """Returns the bytes that a group holds before it pauses or drops, if all ports are busy."""
        profile = self._group_profile(port, group)
        pool = lookup(self.config, "BUFFER_POOL", text(profile, "pool"))
        alpha = 2.0 ** integer(profile, "dynamic_th", 0)
        ports = len(self.config.get("PORT_QOS_MAP", ())) or 1
        return integer(pool, "size", _DEFAULT_POOL_BYTES) * alpha / (1 + alpha * ports)

    def weight(self, port: str, queue: int) -> int | None:
        """Returns a queue's scheduler weight, or None for strict priority."""
        bound = self._bindings("QUEUE").get((port, queue))
        scheduler = lookup(self.config, "SCHEDULER", text(bound, "scheduler"))
        return None if text(scheduler, "type") == "STRICT" else integer(scheduler, "weight", 1) or 1

    def marking(self, port: str, queue: int) -> Marking | None:
        bound = self._bindings("QUEUE").get((port, queue))
        profile = lookup(self.config, "WRED_PROFILE", text(bound, "wred_profile"))
        ecn = text(profile, "ecn")
        if text(profile, "wred_green_enable") != "true" or not ("green" in ecn or "all" in ecn):
            return None
        least, most = (integer(profile, f"green_{end}_threshold", 0) for end in ("min", "max"))
        return Marking(least, most, integer(profile, "green_drop_probability", 100) / 100)

    def sprays(self, port: str) -> bool:
        return port in self.config.get("ARS_INTERFACE", ())

    @cached_property
    def hash_fields(self) -> list[str]:
        entry = lookup(self.config, "SWITCH_HASH", "GLOBAL") or {}
        return items(entry.get("ecmp_hash_ipv4_rdma") or entry.get("ecmp_hash") or _FIVE_TUPLE)

    @cached_property
    def member_hash_fields(self) -> list[str]:
        entry = lookup(self.config, "SWITCH_HASH", "GLOBAL") or {}
        return items(entry.get("lag_hash") or _FIVE_TUPLE)

    def _look_up(self, port: str, field: str, table: str, value: int, default: int) -> int:
        bound = (text(lookup(self.config, "PORT_QOS_MAP", key), field) for key in (port, "global"))
        mapping = lookup(self.config, table, next(filter(None, bound), ""))
        return integer(mapping, str(value), default)

    def _group_profile(self, port: str, group: int) -> Entry | None:
        name = text(self._bindings("BUFFER_PG").get((port, group)), "profile")
        return lookup(self.config, "BUFFER_PROFILE", name)

    def _by_index(self, table: str) -> dict[tuple[str, int], Entry]:
        """Indexes a table by port and index, expanding ranges such as `Ethernet0|3-4`."""
        bound: dict[tuple[str, int], Entry] = {}
        for key, entry in self.config.get(table, {}).items():
            *_, port, span = "", *key.split("|")
            first, _dash, last = span.partition("-")
            if first.isdecimal() and (last or first).isdecimal():
                bound |= {(port, n): entry for n in range(int(first), int(last or first) + 1)}
        return bound

    @cached_property
    def _parents(self) -> dict[str, str]:
        keys = (k for t in ("PORTCHANNEL_MEMBER", "VLAN_MEMBER") for k in self.config.get(t, ()))
        return {member: parent for parent, _, member in (key.partition("|") for key in keys)}

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members = defaultdict(list)
        for member, parent in self._parents.items():
            members[parent].append(member)
        return members

    @cached_property
    def _sub_interfaces(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in (name for name in self._vrfs if "." in name):
            names[links.parent_of(name)].append(name)
        return names

    @cached_property
    def _addresses(self) -> dict[str, list[str]]:
        addresses = defaultdict(list)
        for key in (key for table in links.ADDRESSED for key in self.config.get(table, ())):
            name, _, address = key.partition("|")
            if address:
                addresses[name].append(address)
        return addresses
