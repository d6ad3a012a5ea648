"""A host's namespace. Its addresses follow those of its port, as a node's agent would set them."""

from collections.abc import Iterable
from ipaddress import ip_interface

from railwright.lab.packets.errors import LabError
from railwright.lab.packets.kernel import Kernel
from railwright.lab.packets.nftables import Chain, Ruleset, transaction
from railwright.lab.packets.steps import Step, step, transition
from railwright.lab.packets.wiring import Host

NIC = "nic"
SETTINGS = {"ipv4/conf/all/arp_announce": 2, "ipv6/conf/default/router_solicitations": 0}
# A node's error would quote a probe, and so look like a delivery. A service's is one.
_QUIET: Ruleset = {
    ("inet", "quiet"): Chain(
        ["icmp type { 3, 11, 12 } drop", "icmpv6 type < 128 drop"], "output priority 0"
    )
}


class Nic:
    def __init__(self, kernel: Kernel, host: Host, namespace: str, mac: str) -> None:
        self.host, self.namespace, self.mac = host, namespace, mac
        self.assigned: dict[str, str | None] = {}
        """Addresses beyond those of its port's subnets, and the gateway of each."""
        self.addresses: list[str] = []
        """The one that it would send from comes first."""
        self._kernel = kernel
        self._steps: list[Step] = []
        kernel.call("tap", namespace, NIC)
        if host.node:
            kernel.nft(namespace, transaction({}, _QUIET))

    def follow(self, programmed: Iterable[str]) -> bool:
        """Whether anything changed."""
        declared = [str(ip_interface(gateway)) for gateway in self.host.gateways]
        gained = [gateway for gateway in programmed if gateway not in declared]
        beside = {own: g.partition("/")[0] for g in (*gained, *declared) if (own := _beside(g))}
        wanted = self.assigned | beside
        steps = [step(f"address add {a} dev {NIC}", f"address del {a} dev {NIC}") for a in wanted]
        # The last of a family wins, and a declared gateway outlasts a tenant's.
        routes = {":" in own: (own, via) for own, via in (beside | self.assigned).items() if via}
        steps += (step(f"route replace default via {via}", "", own) for own, via in routes.values())
        self._kernel.ip(self.namespace, commands := transition(self._steps, steps))
        self._steps, self.addresses = steps, [own.partition("/")[0] for own in wanted]
        return bool(commands)

    def address(self, version: int) -> str:
        for address in self.addresses:
            if ip_interface(address).version == version:
                return address
        raise LabError(f"{self.host.name} has no IPv{version} address")


def _beside(gateway: str) -> str | None:
    """The subnet's first address that is not the switch's."""
    theirs = ip_interface(gateway)
    own = next((address for address in theirs.network.hosts() if address != theirs.ip), None)
    return f"{own}/{theirs.network.prefixlen}" if own else None
