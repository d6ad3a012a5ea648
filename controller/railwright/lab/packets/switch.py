"""A Linux namespace that mirrors what one simulated switch has programmed."""

import re
from collections.abc import Iterator, Mapping
from ipaddress import ip_interface

from railwright.lab.packets.derive import interfaces
from railwright.lab.packets.derive.acls import acl_chains
from railwright.lab.packets.derive.asic import Asic
from railwright.lab.packets.derive.cpu import DECAPSULATORS, cpu_chains, login_ports
from railwright.lab.packets.derive.devices import Devices, links, ports_used
from railwright.lab.packets.derive.frr import Peer, Routing, as_applied, routing
from railwright.lab.packets.derive.tables import refuse_unknown_tables
from railwright.lab.packets.derive.tunnels import ip_in_ip_ends, overlays
from railwright.lab.packets.errors import CannotExpress, LabError
from railwright.lab.packets.kernel import Kernel
from railwright.lab.packets.nftables import Ruleset, transaction
from railwright.lab.packets.router import Router
from railwright.lab.packets.steps import Step, transition
from railwright.lab.twin import TwinSwitch
from railwright.lab.twin.config import Config
from railwright.lab.twin.links import forwarding_ports, live_ports

SETTINGS = {
    "ipv4/ip_forward": 1,
    "ipv6/conf/all/forwarding": 1,
    "ipv4/fib_multipath_hash_policy": 1,
    "ipv6/fib_multipath_hash_policy": 1,
    "ipv6/conf/all/keep_addr_on_down": 1,
    "ipv4/conf/all/arp_ignore": 2,
    "ipv4/conf/all/arp_announce": 1,
    # An ASIC forwards whatever the source, and sends no redirect.
    "ipv4/conf/all/accept_local": 1,
    "ipv4/conf/all/send_redirects": 0,
    "ipv4/conf/default/send_redirects": 0,
}
# As in SONiC, a server in the default VRF answers in every VRF.
_VRF_SETTINGS = {"ipv4/tcp_l3mdev_accept": 1, "ipv4/udp_l3mdev_accept": 1}
# Linux would try the local and main tables for what a VRF's own table lacks. An ASIC does not.
_VRF_RULES = (
    "rule add pref 1001 l3mdev unreachable",
    "rule add pref 1002 table local",
    "rule del pref 0",
)
_DISTRIBUTING = 0x30
"""The bits of LACP's port state that say a member collects and distributes."""


class Switch:
    def __init__(
        self,
        kernel: Kernel,
        namespace: str,
        mac: str,
        cabled: Mapping[str, str | None],
        frr_conf: str = "",
    ) -> None:
        """`cabled` maps each cabled port to the MAC address of its host, if it has one."""
        self.namespace, self.mac = namespace, mac
        self.router = Router(kernel, namespace)
        self.routing = Routing({}, {}, {})
        self.live: set[str] = set()
        self.devices = Devices(mac, ())
        self.asic = Asic({}, [], [])
        self.addresses: dict[str, list[str]] = {}
        """By interface."""
        self._kernel, self._cabled, self._ports = kernel, cabled, set(cabled)
        self._steps: list[Step] = []
        self._chains = Ruleset()
        self._proxies: set[str] = set()
        self._listening: set[int] = set()
        self._followed: object = None
        self._applied: Config = {}
        self._frr_conf = frr_conf
        self._site_peers: dict[Peer, str] | None = None
        kernel.call("tap_cpu", namespace)
        kernel.call("keep_bridges_from_ip_chains", namespace)
        if kernel.is_guest:
            kernel.run(namespace, "ip", "-6", "tunnel", "change", "ip6tnl0", "mode", "any")
            kernel.ip(namespace, (f"link set dev {name} up" for name in DECAPSULATORS))
            kernel.sysctl(namespace, _VRF_SETTINGS)
            for family in ("-4", "-6"):
                kernel.ip(namespace, _VRF_RULES, family)

    def follow(self, twin: TwinSwitch, *, drops_reach_cpu: bool) -> bool:
        """Mirrors the switch's current state, and returns whether routes may change as a result."""
        config, asic = twin.programmed(), Asic.of(twin)
        state = (
            config,
            asic,
            twin.control_plane.chain,
            ({*twin.dead_links}, {*twin.dead_sessions}, twin.version, drops_reach_cpu),
        )
        if state == self._followed:
            return False
        try:
            rerouted = self._program(twin, config, asic, drops_reach_cpu)
        except CannotExpress as error:
            raise CannotExpress(f"{error.what} on {twin.name}", error.hint) from None
        except ValueError as error:
            raise LabError(f"The configuration of {twin.name} is malformed: {error}") from error
        self._followed = state
        return rerouted

    def bundled(self) -> set[str]:
        """Returns the members of port channels on which LACP has agreed to carry traffic."""
        bonds = [f"/proc/net/bonding/{name}" for name in {*self.devices.channels.values()}]
        reports = self._kernel.call("read", self.namespace, bonds) if bonds else []
        found = set()
        members = (part for report in reports for part in report.split("Slave Interface: ")[1:])
        for member in members:
            states = [int(state) for state in re.findall(r"port state: (\d+)", member)]
            if states and all(state & _DISTRIBUTING == _DISTRIBUTING for state in states):
                found.add(member.split()[0])
        return found

    def _program(self, twin: TwinSwitch, config: Config, asic: Asic, drops_reach_cpu: bool) -> bool:
        """Programs Linux and FRR. All is derived first, so a rejection changes nothing."""
        refuse_unknown_tables(config)
        interfaces.refuse_unknown_settings(config)
        devices = Devices(self.mac, self._ports | ports_used(config))
        live = forwarding_ports(config, live_ports(config, twin.dead_links))
        ends = ip_in_ip_ends(config, twin.version)
        local = [*ends, *(overlay.local for overlay in overlays(config))]
        steps = [*links(config, devices, live, asic.vrfs.values()), *asic.bindings(devices)]
        steps += asic.address_steps(devices, local)
        up = {*live.intersection(self._cabled), *devices.added}
        neighbours = [*self._learnt(asic, devices, up), *interfaces.neighbours(config, up)]
        steps += (asic.host_route(*neighbour) for neighbour in neighbours)
        chains = acl_chains(config, devices, drops_reach_cpu=drops_reach_cpu)
        chains |= cpu_chains(config, asic, ends, twin.control_plane.chain)
        applied = as_applied(config, self._applied)
        wanted = routing(applied, twin.dead_sessions)
        if self._frr_conf and wanted.asns:
            raise CannotExpress("BGP from both CONFIG_DB and an frr.conf", "give only one")
        if devices.needing_guest and not self._kernel.is_guest:
            raise CannotExpress(f"{devices.needing_guest[0]} in plain namespaces", "use the guest")

        commands = [self._uncabled(port) for port in sorted({*devices.ports} - self._ports)]
        commands += transition(self._steps, steps)
        self._kernel.ip(self.namespace, commands)
        self._ports, self._steps, self.live = {*devices.ports}, steps, live
        self.devices, self.asic = devices, asic
        self._kernel.nft(self.namespace, transaction(self._chains, chains))
        self._chains = chains
        self._proxy_on({name for name in interfaces.proxies(config) if name in devices}, devices)
        if ports := login_ports(config) - self._listening:
            self._kernel.call("listen", self.namespace, sorted(ports))
            self._listening |= ports
        self.addresses = {}
        for name, address in asic.addresses:
            self.addresses.setdefault(name, []).append(str(ip_interface(address)))
        if self._frr_conf and self._site_peers is None:
            self.router.load(self._frr_conf)
            self._site_peers = dict.fromkeys(self.router.peers(), "external")
        wanted.peers.update(self._site_peers or {})
        self.routing, self._applied = wanted, applied
        reconfigured = [self.router.configure(*daemon) for daemon in wanted.steps.items()]
        return any(reconfigured) or bool(commands)

    def _learnt(self, asic: Asic, devices: Devices, up: set[str]) -> Iterator[tuple[str, str, str]]:
        """Yields the neighbours that the switch has learnt, each with its host's MAC address."""
        macs = {
            interface: mac
            for port, mac in self._cabled.items()
            for interface in devices.interfaces_on(port).values()
            if mac
        }
        for interface, address in asic.neighbours:
            if interface in up and interface in macs:
                yield interface, address, macs[interface]

    def _uncabled(self, port: str) -> str:
        far = f"void{port.removeprefix('Ethernet')}"
        return f"link add name {port} address {self.mac} type veth peer name {far}"

    def _proxy_on(self, vlans: set[str], devices: Devices) -> None:
        settings = {
            f"ipv4/conf/{vlan}/{name}": int(vlan in vlans)
            for vlan in vlans ^ self._proxies
            for name in ("proxy_arp", "proxy_arp_pvlan")
            if vlan in devices
        }
        self._kernel.sysctl(self.namespace, settings)
        self._proxies = vlans
