"""Where a twin delivers packets: by its ASIC's VRFs, neighbours, routes and leaks.

It shares no code with the product. A VRF has one name throughout a fabric, and "" is the default.
"""

import functools
import ipaddress
from collections import defaultdict
from typing import NamedTuple

from railwright.lab.twin.layer3.zebra import local_routes
from railwright.lab.twin.links import interfaces_on, parent_of
from railwright.lab.twin.subnets import parse_address


@functools.cache
def holds(prefix, ip):
    return ipaddress.ip_address(ip) in ipaddress.ip_network(prefix)


@functools.cache
def host_at(address):
    return str(ipaddress.ip_interface(address).ip + 1)


class Forwarding(NamedTuple):
    vrfs: dict
    """The VRF of each host port that has a router interface."""
    may_deliver: set
    """Each VRF, host port and address by which a packet might arrive."""
    delivers: set
    """Those that FRR has, on a router interface in the right VRF. The ASIC is about to follow."""
    leaks: set
    """Each VRF and prefix that has a route into another VRF, and that VRF."""
    links: set
    """Each VRF, and each port or port channel on which that VRF has an address."""


class Router:
    """Follows one twin."""

    def __init__(self, twin, ports):
        self._twin, self._state, self._hosts = twin, None, {}
        self.interfaces = {port: interfaces_on(twin.config, port.name) for port in ports}
        """Each host port's own name, and those of its port channel, VLAN or sub-interface."""
        self._ports_of = defaultdict(list)
        for port, names in self.interfaces.items():
            for name in names:
                self._ports_of[name].append(port)
        self.forwarding = None
        self.follow()

    def follow(self):
        """Returns whether anything has changed."""
        kernel, asic = self._twin.interfaces, self._twin.asic
        tables = kernel.neighbours, asic.neighbours, asic.interfaces, asic.routes
        state = asic, kernel.changes, self._twin.config.get("STATIC_ROUTE")
        if self._state == (state, tables):
            return False
        self._state = state, tuple(table.copy() for table in tables)
        before, self.forwarding = self.forwarding, self._read(kernel, asic)
        return before != self.forwarding

    def _read(self, kernel, asic):
        for address in (key.partition("|")[2] for key in kernel.addresses):
            self._hosts[parse_address(address).subnet] = host_at(address)
        vrfs = {name: interface.vrf for name, interface in asic.interfaces.items()}
        chosen = local_routes(self._twin.config, kernel.vrfs, kernel.addresses)
        sure = [(key, hop) for key, hops in chosen.items() for hop in hops]
        sure = [(key, hop) for key, hop in sure if vrfs.get(hop.interface, "") == hop.vrf]
        # Within the default VRF, Railwright takes STATE_DB's word that an address has gone.
        at_rest = {name for name, vrf in vrfs.items() if vrf == kernel.vrfs.get(name) == ""}
        programmed = [(key, hop) for key, hops in asic.routes.items() for hop in hops]
        programmed = [(k, h) for k, h in programmed if k.vrf or h.interface not in at_rest]
        lingering = {pair for pair in asic.neighbours if pair[0] not in at_rest}
        heard = {
            (vrfs[name], port, ip)
            for name, ip in kernel.neighbours | lingering
            for port in self._ports_of[name]
            if name in vrfs
        }
        delivers = self._deliveries((key, hop) for key, hop in sure if hop.interface in vrfs)
        return Forwarding(
            {port: vrf for name, vrf in vrfs.items() for port in self._ports_of[name]},
            delivers | heard | self._deliveries(programmed),
            delivers,
            {
                (*key, hop.vrf)
                for key, hop in (*sure, *programmed)
                if key.vrf != hop.vrf and not self._ports_of[hop.interface]
            },
            {
                (key.vrf, parent_of(hop.interface))
                for key, hop in sure
                if hop.interface in vrfs and key.vrf == hop.vrf and not hop.gateway
            },
        )

    def _deliveries(self, routes):
        return {
            (key.vrf, port, hop.gateway or self._hosts[key.prefix])
            for key, hop in routes
            for port in self._ports_of[hop.interface]
        }
