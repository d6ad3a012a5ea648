"""Simulates orchagent's VRFOrch, IntfsOrch, NeighOrch and RouteOrch, and what the ASIC then has."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

from railwright.lab.twin.config import Entry, text
from railwright.lab.twin.layer3.tasks import Tasks
from railwright.lab.twin.layer3.zebra import Hop, RouteKey
from railwright.lab.twin.subnets import Address, parse_address

# An object's id carries its SAI type above the low 48 bits.
_ROUTER_IDS, _INTERFACE_IDS = 0x3 << 48, 0x6 << 48
UNDERLAY_INTERFACE_ID = _INTERFACE_IDS + 1
"""The loopback router interface that orchagent creates in the default VRF as it starts."""


@dataclass(frozen=True, slots=True)
class RouterInterface:
    id: int
    vrf: str
    tag: str = ""
    """A sub-interface's VLAN."""


class Orchagent:
    """VRFs go by their names, and the default one by ""."""

    def __init__(self) -> None:
        self._serials = count(2)
        self.routers = {"": _ROUTER_IDS + 1}
        """The id of each VRF's virtual router."""
        self.interfaces: dict[str, RouterInterface] = {}
        self.addresses: dict[str, dict[str, Address]] = defaultdict(dict)
        """The switch's own addresses, by VRF and then by `interface|address`."""
        self.neighbours: set[tuple[str, str]] = set()
        """Each is a host route in the VRF of its router interface."""
        self.routes: dict[RouteKey, tuple[Hop, ...]] = {}
        """Connected and static routes."""
        self.named: set[str] = set()
        """The interfaces in COUNTERS_RIF_NAME_MAP."""
        self._removing: set[str] = set()
        self._is_naming = False
        self.vrf_tasks = Tasks(self._handle_vrf)
        self.interface_tasks = Tasks(self._handle_entry)
        self.neighbour_tasks = Tasks(self._handle_neighbour)
        self.route_tasks = Tasks(self._handle_route)
        self._timer = Tasks(self._name_interfaces)
        self.tasks = (
            *(self.vrf_tasks, self.interface_tasks),
            *(self.neighbour_tasks, self.route_tasks, self._timer),
        )

    def next_hops(self, interface: str, ip: str) -> tuple[Hop, ...]:
        """Returns where a packet from an interface goes, by the neighbours and the local routes."""
        if interface not in self.interfaces or not (target := parse_address(ip)):
            return ()
        vrf = self.interfaces[interface].vrf
        for name, neighbour in sorted(self.neighbours):
            if neighbour == ip and self.interfaces[name].vrf == vrf:
                return (Hop(vrf, name, ip),)
        matching = {
            prefix.last - prefix.first: hops
            for key, hops in self.routes.items()
            if key.vrf == vrf and (prefix := parse_address(key.prefix))
            if target.overlaps_any([prefix])
        }
        return matching[min(matching)] if matching else ()

    def start_naming(self) -> None:
        """Starts the timer that fills the name map. Nothing stops it."""
        self._is_naming = True
        self._timer.add(None, True)

    def _name_interfaces(self, _: None, __: bool | None) -> bool:
        self.named = {name for name in self.interfaces if not is_loopback(name)}
        return True

    def _handle_vrf(self, name: str, entry: Entry | None) -> bool:
        if entry is not None:
            self.routers.setdefault(name, _ROUTER_IDS + next(self._serials))
            return True
        in_use = {each.vrf for each in self.interfaces.values()} | {key.vrf for key in self.routes}
        if name in in_use:
            return False
        self.routers.pop(name, None)
        return True

    def _handle_entry(self, key: str, entry: Entry | None) -> bool:
        name, _, address = key.partition("|")
        if entry is None:
            return name not in self.interfaces or self._remove(name, key)
        if name in self._removing:
            return False
        return self._add_address(name, key) if address else self._add_interface(name, entry)

    def _add_interface(self, name: str, entry: Entry) -> bool:
        if (vrf := text(entry, "vrf_name")) not in self.routers:
            return False
        if name not in self.interfaces:
            tag = text(entry, "vlan") or name.partition(".")[2]
            self.interfaces[name] = RouterInterface(_INTERFACE_IDS + next(self._serials), vrf, tag)
            if self._is_naming:
                self._timer.add(None, True)
        return True

    def _add_address(self, name: str, key: str) -> bool:
        if name not in self.interfaces:
            return False
        present = self.addresses[self.interfaces[name].vrf]
        if key not in present and (new := parse_address(key.partition("|")[2])):
            if not is_loopback(name) and new.overlaps_any(present.values()):
                return False
            present[key] = new
        return True

    def _remove(self, name: str, key: str) -> bool:
        if key != name:
            self.addresses[self.interfaces[name].vrf].pop(key, None)
        elif self._is_referenced(name):
            self._removing.add(name)
            return False
        else:
            del self.interfaces[name]
            self.named.discard(name)
        # As in IntfsOrch, an address's removal clears the mark too.
        self._removing.discard(name)
        return True

    def _is_referenced(self, name: str) -> bool:
        return (
            any(key.startswith(f"{name}|") for key in self.addresses[self.interfaces[name].vrf])
            or any(interface == name for interface, _ in self.neighbours)
            or any(hop.interface == name for hops in self.routes.values() for hop in hops)
        )

    def _handle_neighbour(self, neighbour: tuple[str, str], is_there: bool | None) -> bool:
        if not is_there:
            self.neighbours.discard(neighbour)
        elif neighbour[0] in self.interfaces:
            self.neighbours.add(neighbour)
        else:
            return False
        return True

    def _handle_route(self, key: RouteKey, hops: tuple[Hop, ...] | None) -> bool:
        """A route takes the router interface that it finds, even one still in an old VRF."""
        if hops is None:
            self.routes.pop(key, None)
            return True
        if key.vrf not in self.routers:
            return False
        if any(hop.interface and hop.interface not in self.interfaces for hop in hops):
            return False
        self.routes[key] = hops
        return True


def is_loopback(name: str) -> bool:
    """A loopback has addresses and a VRF, but no object in the ASIC."""
    return name.startswith("Loopback")
