"""A host's namespace, whose addresses follow its port's as the host agent would set them."""

from collections.abc import Iterable
from ipaddress import ip_interface

from railwright.lab.packets.errors import LabError
from railwright.lab.packets.kernel import Kernel
from railwright.lab.packets.nftables import Chain, Ruleset, transaction
from railwright.lab.packets.steps import Step, step, transition
from railwright.lab.packets.wiring import Host
from railwright.lab.twin.links import host_address

NIC = "nic"
SETTINGS = {"ipv4/conf/all/arp_announce": 2, "ipv6/conf/default/router_solicitations": 0}
# Suppress a node's ICMP errors, which quote a probe and so would look like deliveries. An external
# service's errors do count as deliveries.
_QUIET: Ruleset = {
    ("inet", "quiet"): Chain(
        ["icmp type { 3, 11, 12 } drop", "icmpv6 type < 128 drop"], "output priority 0"
    )
}


class Nic:
    def __init__(self, kernel: Kernel, host: Host, namespace: str, mac: str) -> None:
        self.host, self.namespace, self.mac = host, namespace, mac
        self.assigned: dict[str, str | None] = {}
        """Addresses outside the port's subnets, with the gateway of each."""
        self.addresses: list[str] = []
        """The preferred source address comes first."""
        self._kernel = kernel
        self._steps: list[Step] = []
        kernel.call("tap", namespace, NIC)
        if host.node:
            kernel.nft(namespace, transaction({}, _QUIET))

    def follow(self, programmed: Iterable[str]) -> bool:
        """Updates the host from its port's addresses, and returns whether anything changed."""
        declared = [str(ip_interface(gateway)) for gateway in self.host.gateways]
        gained = [gateway for gateway in programmed if gateway not in declared]
        gateways = (*gained, *declared)
        derived = {own: g.partition("/")[0] for g in gateways if (own := host_address(g))}
        wanted = self.assigned | derived
        steps = [step(f"address add {a} dev {NIC}", f"address del {a} dev {NIC}") for a in wanted]
        # The last route of each family wins, so a declared gateway beats a tenant-prefix one.
        routes = {":" in own: (own, via) for own, via in (derived | self.assigned).items() if via}
        steps += (step(f"route replace default via {via}", "", own) for own, via in routes.values())
        self._kernel.ip(self.namespace, commands := transition(self._steps, steps))
        self._steps, self.addresses = steps, [own.partition("/")[0] for own in wanted]
        return bool(commands)

    def address(self, version: int) -> str:
        for address in self.addresses:
            if ip_interface(address).version == version:
                return address
        raise LabError(f"{self.host.name} has no IPv{version} address")
