"""A host's namespace, whose addresses follow its port's as the host agent would set them."""

from collections.abc import Iterable, Iterator
from ipaddress import ip_interface
from itertools import islice

from railwright.lab.packets.derive.devices import BOND, MTU
from railwright.lab.packets.errors import LabError
from railwright.lab.packets.kernel import Kernel
from railwright.lab.packets.nftables import Chain, Ruleset, transaction
from railwright.lab.packets.steps import Step, step, transition
from railwright.lab.packets.wiring import Host
from railwright.topology.cabling import PortId

NIC = "nic"
"""The device on the cable, or the bond of several. It sees every frame, whatever its tag."""
SETTINGS = {"ipv4/conf/all/arp_announce": 2, "ipv6/conf/default/router_solicitations": 0}
# Suppress a node's ICMP errors, which quote a probe and so would look like deliveries. An external
# service's errors do count as deliveries.
_QUIET: Ruleset = {
    ("inet", "quiet"): Chain(
        ["icmp type { 3, 11, 12 } drop", "icmpv6 type < 128 drop"], "output priority 0"
    )
}


def cable_ends(host: Host) -> dict[str, PortId]:
    """Returns the host's device on each of its cables, with the switch's port."""
    return {f"member{n}": port for n, port in enumerate(host.bonded)} or {NIC: host.port}


class Nic:
    def __init__(self, kernel: Kernel, host: Host, namespace: str, mac: str) -> None:
        self.host, self.namespace, self.mac = host, namespace, mac
        self.assigned: dict[str, str | None] = {}
        """Addresses outside the port's subnets, with the gateway of each."""
        self.addresses: list[str] = []
        """The preferred source address comes first."""
        self.device = NIC if host.tag is None else f"{NIC}.{host.tag}"
        """The device that has the addresses."""
        self._kernel = kernel
        self._steps: list[Step] = []
        kernel.ip(namespace, self._stack())
        kernel.call("tap", namespace, NIC)
        if host.node:
            kernel.nft(namespace, transaction({}, _QUIET))

    def _stack(self) -> Iterator[str]:
        if self.host.bonded:
            yield f"link add name {NIC} address {self.mac} mtu {MTU} type {BOND}"
            yield from (f"link set dev {end} master {NIC}" for end in cable_ends(self.host))
        yield f"link set dev {NIC} up"
        if self.host.tag is not None:
            yield f"link add name {self.device} link {NIC} up type vlan id {self.host.tag}"

    def follow(self, programmed: Iterable[str]) -> bool:
        """Updates the host from its port's addresses, and returns whether anything changed."""
        declared = [str(ip_interface(gateway)) for gateway in self.host.gateways]
        gained = [gateway for gateway in programmed if gateway not in declared]
        gateways = (*gained, *declared)
        derived = {own: g.partition("/")[0] for g in gateways if (own := self._own_address(g))}
        wanted = self.assigned | derived
        places = (f"{address} dev {self.device}" for address in wanted)
        steps = [step(f"address add {place}", f"address del {place}") for place in places]
        # The last route of each family wins, so a declared gateway beats a tenant-prefix one.
        routes = {":" in own: (own, via) for own, via in (derived | self.assigned).items() if via}
        steps += (step(f"route replace default via {via}", "", own) for own, via in routes.values())
        self._kernel.ip(self.namespace, commands := transition(self._steps, steps))
        self._steps, self.addresses = steps, [own.partition("/")[0] for own in wanted]
        return bool(commands)

    def _own_address(self, gateway: str) -> str | None:
        switch = ip_interface(gateway)
        others = (address for address in switch.network.hosts() if address != switch.ip)
        own = next(islice(others, self.host.place, None), None)
        return f"{own}/{switch.network.prefixlen}" if own else None

    def address(self, version: int) -> str:
        for address in self.addresses:
            if ip_interface(address).version == version:
                return address
        raise LabError(f"{self.host.name} has no IPv{version} address")
