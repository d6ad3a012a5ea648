"""Plans addresses and AS numbers.

A host's address depends only on its node, rail, plane and site, so growth renumbers none. A node's
NICs are adjacent, and so are consecutive nodes, which keeps the isolation rules few.
"""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network
from typing import NamedTuple

from railwright.design.network import NAMES, Purpose
from railwright.design.request import TooLarge
from railwright.design.shape import Shape

_PARTS = 64
_RANGES: dict[Purpose, dict[str, tuple[int, int]]] = {
    "Backend": {
        "loopbacks": (0, 4),
        "storage": (4, 1),
        "links": (16, 16),
        "hosts": (32, 16),
        "tenants": (48, 16),
    },
    "Frontend": {"storage": (4, 1), "loopbacks": (5, 1), "links": (6, 1), "hosts": (7, 1)},
    "ScaleUp": {"hosts": (8, 4), "loopbacks": (12, 4)},
}
"""The start and size of each range, in 64ths of the block."""
_COPIES = 16
"""How many planes times sites a range holds before their shares must change."""

_FIRST_PRIVATE_AS = 4_200_000_000
_AS_OFFSETS = {
    "Leaf": 0,
    "Storage": 80_000,
    "Spine": 90_000,
    "SuperSpine": 99_000,
    "Border": 99_001,
}
_KINDS = tuple(_AS_OFFSETS)


class Range(NamedTuple):
    """A prefix with an equal share for each plane of each site."""

    prefix: IPv4Network
    share: int

    def address(self, copy: int, offset: int) -> IPv4Address:
        return self.prefix.network_address + (copy * self.share + offset)

    def pair(self, copy: int, number: int) -> tuple[str, str]:
        """Returns the two ends of a /31."""
        first = self.address(copy, 2 * number)
        return f"{first}/31", f"{first + 1}/31"


@dataclass(frozen=True)
class AddressPlan:
    shape: Shape
    ranges: dict[str, Range]

    def loopback(self, copy: int, kind: str, number: int) -> str:
        """Interleaves the kinds of switch, so that one tier's growth renumbers no other."""
        offset = 1 + number * len(_KINDS) + _KINDS.index(kind)
        return f"{self.ranges['loopbacks'].address(copy, offset)}/32"

    def asn(self, copy: int, kind: str, number: int) -> int:
        """A pod's spines share an AS, as does each tier above, so no route goes down and up."""
        fabric = [*NAMES].index(self.shape.network.purpose)
        return _FIRST_PRIVATE_AS + fabric * 20_000_000 + copy * 100_000 + _AS_OFFSETS[kind] + number

    @property
    def protected(self) -> list[str]:
        return [str(self.ranges[use].prefix) for use in ("hosts", "tenants") if use in self.ranges]

    @property
    def most_nodes(self) -> int:
        """How far a site can grow before the hosts of later planes and sites must move."""
        return self.ranges["hosts"].share // (2 * self.shape.network.nics)

    @property
    def tenant_prefix_length(self) -> int:
        """A tenant's prefix must span all the hosts, since a port keeps its low bits there."""
        network = self.shape.network
        span = (network.copies - 1) * self.ranges["hosts"].share + _needs(self.shape)["hosts"]
        return 32 - (span - 1).bit_length()


def plan_addresses(shape: Shape, block: IPv4Network, *, is_final: bool) -> AddressPlan:
    """Divides `block` into ranges. `is_final` packs the hosts for exactly the final size."""
    network, needs, part = shape.network, _needs(shape), block.num_addresses // _PARTS
    ranges = {}
    for use, (start, parts) in _RANGES[network.purpose].items():
        size, tight = parts * part, 1 << (max(needs.get(use, 1), 2) - 1).bit_length()
        if tight * network.copies > size:
            wider = block.prefixlen - (-(-tight * network.copies // size) - 1).bit_length()
            raise TooLarge(
                f"The {use} of {network.name} need {tight * network.copies:,} addresses, and "
                f"their part of {block} has {size:,}",
                *([{"addresses": str(block.supernet(new_prefix=wider))}] if wider >= 8 else []),
            )
        roomy = size // max(_COPIES, 1 << (network.copies - 1).bit_length())
        share = tight if is_final and use == "hosts" else max(tight, roomy)
        first = block.network_address + start * part
        ranges[use] = Range(IPv4Network((first, 33 - size.bit_length())), share)
    if not network.storage_ports:
        ranges.pop("storage", None)
    if network.is_unnumbered:
        ranges.pop("links", None)
    return AddressPlan(shape, ranges)


def _needs(shape: Shape) -> dict[str, int]:
    """Returns the addresses that one plane of one site needs at its final size."""
    network = shape.network
    counts = [len(shape.leaves), *(stage.count for stage in shape.stages)]
    links = sum(count * stage.uplinks for count, stage in zip(counts, shape.stages, strict=False))
    links += counts[-1] * shape.long_links * network.sites
    boxes = map(shape.box, range(len(counts)))
    asics = max(box.sockets[-1].slot * len(box.asics) for box in boxes)
    return {
        "hosts": 2 * network.final_nodes * network.nics,
        "storage": 2 * network.storage_ports,
        "links": 0 if network.is_unnumbered else 2 * links,
        "loopbacks": 1 + max(counts) * asics * len(_KINDS),
    }
