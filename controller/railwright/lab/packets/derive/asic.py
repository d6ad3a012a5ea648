"""Translates an ASIC's router interfaces, addresses and neighbours into `ip` commands."""

from collections.abc import Iterable, Iterator
from ipaddress import ip_interface
from typing import NamedTuple, Self

from railwright.lab.packets.derive.devices import Devices
from railwright.lab.packets.derive.interfaces import with_link_local_neighbours
from railwright.lab.packets.derive.tables import rows
from railwright.lab.packets.derive.tunnels import routed_segments
from railwright.lab.packets.steps import Step, step
from railwright.lab.twin import TwinSwitch
from railwright.lab.twin.config import Config


class Asic(NamedTuple):
    """What orchagent has programmed. CONFIG_DB and STATE_DB may both say otherwise."""

    vrfs: dict[str, str]
    """The VRF of each router interface, or "" for the default one."""
    addresses: list[tuple[str, str]]
    """Each interface, with an address and its prefix length."""
    neighbours: list[tuple[str, str]]

    @classmethod
    def of(cls, twin: TwinSwitch) -> Self:
        keys = (key.partition("|") for own in twin.asic.addresses.values() for key in own)
        return cls(
            {name: interface.vrf for name, interface in twin.asic.interfaces.items()},
            sorted((name, address) for name, _, address in keys),
            sorted(twin.asic.neighbours),
        )

    def bindings(self, devices: Devices) -> Iterator[Step]:
        """Yields the steps that put interfaces in their VRFs."""
        for name, vrf in sorted(self.vrfs.items()):
            if vrf and name in devices:
                bind = f"link set dev {name} master {vrf}"
                yield step(bind, f"link set dev {name} nomaster", devices.added.get(name))

    def address_steps(self, devices: Devices, tunnel_ends: Iterable[str]) -> Iterator[Step]:
        own = set()
        for name, address in self.addresses:
            vrf = self.vrfs[name]
            device = (vrf or "lo") if name.startswith("Loopback") else name
            if device == "lo" or device in devices:
                own.add(ip_interface(address).ip)
                place, parent = f"{ip_interface(address)} dev {device}", devices.added.get(device)
                yield step(f"address add {place}", f"address del {place}", (parent, vrf))
        for end in tunnel_ends:
            if ip_interface(end).ip not in own:
                yield step(f"route add local {end} dev lo", f"route del local {end} dev lo")

    def host_route(self, interface: str, address: str, mac: str) -> Step:
        """Adds a neighbour with a host route, as an ASIC does even if no subnet contains it."""
        place, vrf = f"{address} dev {interface}", self.vrfs.get(interface)
        table = f" vrf {vrf}" if vrf else ""
        return step(
            f"neighbour replace {place} lladdr {mac} nud permanent\nroute replace {place}{table}",
            # Without `table all`, `ip` would leave IPv6 routes.
            f"route flush table all type unicast {place}\nneighbour flush to {place} nud permanent",
        )

    def dead_ends(self, config: Config) -> list[str]:
        """Returns the devices that Linux would route out of, but where an ASIC has no next hop.

        orchagent skips a route to a VRF's device. An interface with no address needs link-local
        neighbours, or the far ends of its VRF's VNI.
        """
        usable = {name for name, _ in (*self.addresses, *self.neighbours)}
        usable.update(key[0] for key, _ in rows(config, "NEIGH"))
        usable.update(vlan for vlan, vrf in routed_segments(config) if self.vrfs.get(vlan) == vrf)
        usable.update(with_link_local_neighbours(config))
        return sorted({*config.get("VRF", ()), *self.vrfs} - usable)
