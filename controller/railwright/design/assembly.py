"""Turns a shape into Switch resources: names, ports, cables and addresses."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, count
from string import ascii_lowercase
from typing import Any

from railwright.api.layout import Role
from railwright.design.addressing import AddressPlan
from railwright.design.boxes import Box
from railwright.design.request import Request
from railwright.design.shape import Leaf, Stage
from railwright.manifests.draft import Draft

_STEMS = {"Backend": "", "Frontend": "front-", "ScaleUp": "up-"}
_NICS = {"Backend": "rdma", "Frontend": "front", "ScaleUp": "up"}
_UPPER_NAMES = {"Spine": "spine", "SuperSpine": "super", "Border": "border"}


@dataclass
class _Device:
    """One switch or chassis, with its ports by position."""

    name: str
    role: Role
    kind: str
    number: int
    asn: int
    box: Box
    first_up: int
    ports: dict[int, dict[str, Any]] = field(default_factory=dict)

    def unit(self, slot: int, asic: int) -> str:
        """Returns the name of the Switch for one of its ASICs."""
        return f"{self.name}-lc{slot}-asic{asic}" if self.box.is_chassis else self.name

    def as_peer(self, position: int) -> dict[str, Any]:
        slot, asic, port = self.box.sockets[position]
        return {"switch": self.unit(slot, asic), "port": port}

    def plug(
        self, position: int, address: str, meters: float, peer: dict[str, Any], **more: Any
    ) -> None:
        """A port with no address is unnumbered."""
        assert position not in self.ports, "the shape gives each port one link"
        self.ports[position] = {
            "name": self.box.sockets[position].port,
            **({"addresses": [address]} if address else {"unnumbered": True}),
            "cableMeters": int(meters) if meters == int(meters) else meters,
            **more,
            "peer": peer,
        }


_End = tuple[_Device, int]
"""A device, and the position of one of its ports."""


def switches_of(request: Request, plan: AddressPlan) -> Iterator[Draft]:
    network = plan.shape.network
    for plane in range(network.planes):
        sites = [_Site(request, plan, site, plane) for site in range(network.sites)]
        for near, far in combinations(sites, 2) if network.long_haul else ():
            near.join(far)
        for site in sites:
            yield from site.drafts()


class _Site:
    """One plane of one site. The first has no name prefix, so adding another renames nothing."""

    def __init__(self, request: Request, plan: AddressPlan, site: int, plane: int) -> None:
        self._request, self._plan, self._shape = request, plan, plan.shape
        self._network = network = plan.shape.network
        self._site, self._plane, self._copy = site, plane, site * network.planes + plane
        self._at_site = f"s{site}-" if site else ""
        self._prefix = self._at_site + _STEMS[network.purpose] + (f"p{plane}-" if plane else "")
        self._links = 0
        """How many links have been numbered, including those that are not yet built."""
        built, lowers = self._shape.built, len(self._shape.leaves)
        self._tiers = [{place: self._leaf(self._shape.leaves[place], place) for place in built[0]}]
        for tier, stage in enumerate(self._shape.stages, 1):
            self._tiers.append({place: self._upper(stage, tier, place) for place in built[tier]})
            self._cable(stage, tier)
            self._links += lowers * stage.uplinks
            lowers = stage.count

    def _leaf(self, leaf: Leaf, place: int) -> _Device:
        network = self._network
        kind, number = ("Leaf", place) if leaf.nodes else ("Storage", leaf.group)
        name = f"{self._prefix}{kind.lower()}-{leaf.group}"
        name += "" if leaf.rail is None else f"-{leaf.rail}"
        asn = self._plan.asn(self._copy, kind, number)
        device = _Device(name, "Leaf", kind, number, asn, network.box, self._shape.first_up(0))
        for position, port in enumerate(leaf.storage):
            address, _ = self._plan.ranges["storage"].pair(self._copy, port)
            peer = {"external": f"{self._at_site}storage-port-{port}"}
            device.plug(position, address, network.meters[0], peer)
        rails = range(network.nics) if leaf.rail is None else [leaf.rail]
        nics = ((node, rail) for node in leaf.nodes for rail in rails)
        for first, (node, rail) in zip(count(len(leaf.storage), network.nic_ports), nics):
            address, _ = self._plan.ranges["hosts"].pair(self._copy, node * network.nics + rail)
            more = _port_channel(first) if network.nic_ports > 1 else {}
            for member in range(network.nic_ports):
                peer = self._host(node, rail)
                peer["nic"] += ascii_lowercase[member] * (network.nic_ports > 1)
                device.plug(first + member, address, network.meters[0], peer, **more)
        return device

    def _host(self, node: int, rail: int) -> dict[str, Any]:
        network = self._network
        peer = {
            "node": f"{self._at_site}{self._request.node_prefix}{node:05}",
            "nic": f"{_NICS[network.purpose]}{rail}" + (f"p{self._plane}" if self._plane else ""),
            "rail": rail,
        }
        if network.domain_nodes > 1 or network.purpose == "ScaleUp":
            peer["domain"] = f"{self._at_site}rack-{node // network.domain_nodes}"
        return peer

    def _upper(self, stage: Stage, tier: int, place: int) -> _Device:
        block, member = divmod(place, stage.width)
        name = f"{self._prefix}{_UPPER_NAMES[stage.role]}-{block}-{member}"
        asn = self._plan.asn(self._copy, stage.role, block if stage.role == "Spine" else 0)
        box, first_up = self._shape.box(tier), self._shape.first_up(tier)
        return _Device(name, stage.role, stage.role, place, asn, box, first_up)

    def _cable(self, stage: Stage, tier: int) -> None:
        lowers, uppers = self._tiers[tier - 1 :]
        for block, members in enumerate(stage.blocks):
            for position, place in enumerate(members):
                for member in range(stage.width) if place in lowers else ():
                    lower, upper = lowers[place], uppers[block * stage.width + member]
                    number = self._links + place * stage.uplinks + member * stage.links
                    below = lower, lower.first_up + member * stage.links
                    above = upper, position * stage.links
                    self._link(below, above, number, stage.links, self._network.meters[tier])

    def join(self, far: "_Site") -> None:
        """Links each border to its counterpart in a later site."""
        long_haul = self._network.long_haul
        assert long_haul
        links, sites = self._shape.long_links, self._network.sites
        more = {"lossy": True} if long_haul.is_lossy else {}
        for place, border in self._tiers[-1].items():
            other = far._tiers[-1][place]
            number = self._links + (place * sites + far._site) * links
            here = border, border.first_up + (far._site - 1) * links
            there = other, other.first_up + self._site * links
            self._link(here, there, number, links, long_haul.meters, **more)

    def _link(
        self, one: _End, other: _End, number: int, links: int, meters: float, **more: Any
    ) -> None:
        """Lays parallel links from these two ports onwards. The first has this number."""
        is_bundled = self._network.has_port_channels and links > 1
        for link in range(links):
            addresses = "", ""
            if not self._network.is_unnumbered:
                subnet = number if is_bundled else number + link
                addresses = self._plan.ranges["links"].pair(self._copy, subnet)
            for side, ((near, at), (far, there)) in enumerate(((one, other), (other, one))):
                fields = (_port_channel(at) if is_bundled else {}) | more
                near.plug(at + link, addresses[side], meters, far.as_peer(there + link), **fields)

    def drafts(self) -> Iterator[Draft]:
        for device in (device for tier in self._tiers for device in tier.values()):
            cards: dict[int, dict[int, list[dict[str, Any]]]] = {}
            for position, port in sorted(device.ports.items()):
                slot, asic, _ = device.box.sockets[position]
                cards.setdefault(slot, defaultdict(list))[asic].append(port)
            for slot, ports in cards.items():
                for asic in device.box.asics:
                    spec = self._spec(device, slot, asic) | {"ports": ports[asic]}
                    yield Draft("Switch", device.unit(slot, asic), spec)

    def _spec(self, device: _Device, slot: int, asic: int) -> dict[str, Any]:
        request, network, box = self._request, self._network, device.box
        host = f"{device.name}-lc{slot}" if box.is_chassis else device.name
        cards = device.number * box.sockets[-1].slot + slot - 1
        number = cards * len(box.asics) + box.asics.index(asic)
        chassis = {"name": device.name, "slot": slot, "asic": asic}
        spec = {
            "fabric": network.name,
            "role": device.role,
            "site": f"site-{self._site}" if network.sites > 1 else None,
            "plane": self._plane or None,
            "chassis": chassis if box.is_chassis else None,
            "hwsku": box.platform.hwsku,
            "breakout": box.breakout if box.breakout > 1 else None,
            "sonicVersion": request.sonic_version,
            "management": {"address": ".".join(filter(None, (host, request.management_domain)))},
            "asn": device.asn,
            "loopbacks": [self._plan.loopback(self._copy, device.kind, number)],
        }
        return {name: value for name, value in spec.items() if value is not None}


def _port_channel(first: int) -> dict[str, Any]:
    """Names a port channel after its first member's position, so that growth renames none."""
    return {"portChannel": f"PortChannel{first + 1}"}
