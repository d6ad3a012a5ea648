"""A Linux namespace that mirrors what one simulated switch has programmed."""

from collections.abc import Mapping
from ipaddress import ip_interface

from railwright.lab.packets.derive import interfaces
from railwright.lab.packets.derive.acls import acl_chains
from railwright.lab.packets.derive.cpu import DECAPSULATORS, cpu_chains, login_ports
from railwright.lab.packets.derive.frr import Routing, as_applied, routing
from railwright.lab.packets.derive.tables import refuse_unknown_tables
from railwright.lab.packets.derive.tunnels import ip_in_ip_ends, overlays
from railwright.lab.packets.errors import CannotExpress, LabError
from railwright.lab.packets.kernel import Kernel
from railwright.lab.packets.nftables import Ruleset, transaction
from railwright.lab.packets.router import Router
from railwright.lab.packets.steps import Step, transition
from railwright.lab.twin import TwinSwitch
from railwright.lab.twin.config import Config
from railwright.lab.twin.links import live_ports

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
_GUEST_ONLY = (" type vlan ", "gretap ", "erspan ")


class Switch:
    def __init__(
        self, kernel: Kernel, namespace: str, mac: str, cabled: Mapping[str, str | None]
    ) -> None:
        """`cabled` maps each cabled port to the MAC address of its host, if it has one."""
        self.namespace, self.mac = namespace, mac
        self.router = Router(kernel, namespace)
        self.routing = Routing([], [], "", {})
        self.live: set[str] = set()
        self.devices: dict[str, Step] = {}
        self.addresses: dict[str, list[str]] = {}
        """By interface."""
        self._kernel, self._cabled, self._ports = kernel, cabled, set(cabled)
        self._steps: list[Step] = []
        self._chains = Ruleset()
        self._proxies: set[str] = set()
        self._listening: set[int] = set()
        self._followed: object = None
        self._applied: Config = {}
        kernel.call("tap_cpu", namespace)
        kernel.call("keep_bridges_from_ip_chains", namespace)
        if kernel.is_guest:
            kernel.run(namespace, "ip", "-6", "tunnel", "change", "ip6tnl0", "mode", "any")
            kernel.ip(namespace, (f"link set dev {name} up" for name in DECAPSULATORS))

    def follow(self, twin: TwinSwitch, *, drops_reach_cpu: bool) -> bool:
        """Mirrors the switch's current state, and returns whether routes may change as a result."""
        config = twin.programmed()
        state = (
            config,
            {*twin.interfaces.addresses},
            {*twin.interfaces.neighbours},
            twin.control_plane.chain,
            ({*twin.dead_links}, {*twin.dead_sessions}, twin.version, drops_reach_cpu),
        )
        if state == self._followed:
            return False
        try:
            rerouted = self._program(twin, config, drops_reach_cpu)
        except CannotExpress as error:
            raise CannotExpress(f"{error.what} on {twin.name}", error.hint) from None
        except ValueError as error:
            raise LabError(f"The configuration of {twin.name} is malformed: {error}") from error
        self._followed = state
        return rerouted

    def _program(self, twin: TwinSwitch, config: Config, drops_reach_cpu: bool) -> bool:
        """Programs Linux and FRR. All is derived first, so a rejection changes nothing."""
        refuse_unknown_tables(config)
        devices = interfaces.Devices(self.mac, self._ports | interfaces.ports_used(config))
        live = live_ports(config, twin.dead_links)
        ends = ip_in_ip_ends(config, twin.version)
        local = [*ends, *(overlay.local for overlay in overlays(config))]
        steps = interfaces.links(config, devices, live)
        steps += interfaces.addresses(twin.interfaces.addresses, devices, local)
        up = {*live.intersection(self._cabled), *devices.added}
        learnt = (
            (port, address, mac)
            for port, address in sorted(twin.interfaces.neighbours)
            if port in up and (mac := self._cabled.get(port))
        )
        steps += (interfaces.host_route(*n) for n in (*learnt, *interfaces.neighbours(config, up)))
        chains = acl_chains(config, devices, drops_reach_cpu=drops_reach_cpu)
        chains |= cpu_chains(config, ends, twin.control_plane.chain)
        applied = as_applied(config, self._applied)
        wanted = routing(applied, twin.dead_sessions)
        for name, added in () if self._kernel.is_guest else devices.added.items():
            if any(kind in added.do[0] for kind in _GUEST_ONLY):
                raise CannotExpress(f"{name} in plain namespaces", "use the guest")

        commands = [self._uncabled(port) for port in sorted({*devices.ports} - self._ports)]
        commands += transition(self._steps, steps)
        self._kernel.ip(self.namespace, commands)
        self._ports, self._steps, self.live = {*devices.ports}, steps, live
        self.devices = devices.added
        self._kernel.nft(self.namespace, transaction(self._chains, chains))
        self._chains = chains
        self._proxy_on({name for name in interfaces.proxies(config) if name in devices}, devices)
        if ports := login_ports(config) - self._listening:
            self._kernel.call("listen", self.namespace, sorted(ports))
            self._listening |= ports
        self.addresses = {}
        for name, address in sorted(key.split("|") for key in twin.interfaces.addresses):
            self.addresses.setdefault(name, []).append(str(ip_interface(address)))
        self.routing, self._applied = wanted, applied
        static = self.router.configure("staticd", wanted.staticd)
        return self.router.configure("bgpd", wanted.bgpd) or static or bool(commands)

    def _uncabled(self, port: str) -> str:
        far = f"void{port.removeprefix('Ethernet')}"
        return f"link add name {port} address {self.mac} type veth peer name {far}"

    def _proxy_on(self, vlans: set[str], devices: interfaces.Devices) -> None:
        settings = {
            f"ipv4/conf/{vlan}/{name}": int(vlan in vlans)
            for vlan in vlans ^ self._proxies
            for name in ("proxy_arp", "proxy_arp_pvlan")
            if vlan in devices
        }
        self._kernel.sysctl(self.namespace, settings)
        self._proxies = vlans
