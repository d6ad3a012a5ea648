"""What a host port drops: tunnels, forged solicitations, others' addresses and all the rest."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from railwright.compiler.acl import ICMP, SPACES, UDP, rule_entry
from railwright.configdb.config import Entry
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.topology import Topology

# No tenant's name has capitals.
GUARD_OWNER, DROP_OWNER, AUDIT_OWNER = "GUARD", "DROP", "AUDIT"
Layer = Literal["guard", "discovery", "protected", "final"]
_PRIORITIES: dict[Layer, tuple[int, int]] = {
    "guard": (2000, 1900),
    "discovery": (1400, 1390),
    "protected": (100, 50),
    "final": (20, 10),
}
"""Of the drop, and of the rule that counts in its place. The drop can come and go over that."""

_VXLAN = (UDP, 4789)
_TUNNELS = ((4, None), (41, None), (47, None), _VXLAN)
"""IPv4 in IP, IPv6 in IP, GRE and VXLAN. What a switch unwraps meets no rule again."""
_SOLICITATIONS = (133, 135)
"""Of a router and of a neighbour. One from a forged source would draw that address's traffic."""


class Drop(NamedTuple):
    prefix: Span
    audit: bool = False
    """Whether it only counts."""
    layer: Layer = "protected"
    protocol: int | None = None
    port: int | None = None
    icmp_type: int | None = None

    @classmethod
    def of(cls, prefix: Span) -> "Drop":
        """The drop that a ledger lists by its prefix."""
        return cls(prefix, layer="final" if prefix in SPACES.values() else "protected")

    @property
    def owner(self) -> str:
        return AUDIT_OWNER if self.audit else GUARD_OWNER if self.is_guard else DROP_OWNER

    @property
    def version(self) -> int:
        return self.prefix.version

    @property
    def is_guard(self) -> bool:
        return self.layer == "guard"

    @property
    def is_by_address(self) -> bool:
        """As against by protocol. Only these are kept in a ledger."""
        return self.protocol is None

    def entry(self) -> Entry:
        return rule_entry(
            _PRIORITIES[self.layer][self.audit],
            "FORWARD" if self.audit else "DROP",
            self.version,
            destination=self.prefix if self.layer == "protected" else None,
            IP_PROTOCOL=self.protocol,
            L4_DST_PORT=self.port,
            ICMPV6_TYPE=self.icmp_type,
        )


def drops(topology: Topology, switch: str, *, is_counting: bool = False) -> frozenset[Drop]:
    """`is_counting` says that the final drop waits for consent."""
    allowed = topology.fabric.spec.isolation.allow or ()
    allows_vxlan = any((t.protocol, t.port) == ("UDP", _VXLAN[1]) for t in allowed)
    audit = topology.mode_of(switch) == "Audit"
    return _drops(topology.protected, audit, audit or is_counting, allows_vxlan)


@lru_cache(maxsize=64)
def _drops(
    protected: AddressSet, audit: bool, audits_final: bool, allows_vxlan: bool
) -> frozenset[Drop]:
    tunnels = [tunnel for tunnel in _TUNNELS if not (allows_vxlan and tunnel == _VXLAN)]
    return frozenset(
        {
            *(Drop(space, audit, "guard", *t) for space in SPACES.values() for t in tunnels),
            *_solicitations(audit),
            *(Drop(prefix, audit) for prefix in protected.prefixes()),
            *(Drop(space, audits_final, "final") for space in SPACES.values()),
        }
    )


def _solicitations(audit: bool) -> Iterator[Drop]:
    return (Drop(SPACES[6], audit, "discovery", ICMP[6], icmp_type=n) for n in _SOLICITATIONS)


def possible_drops(version: int, destination: Span | None) -> Iterator[Drop]:
    """Each that some Fabric could ask for with this destination, or with none."""
    for audit in (False, True):
        if destination:
            yield Drop(destination, audit)
        else:
            yield Drop(SPACES[version], audit, "final")
            yield from (Drop(SPACES[version], audit, "guard", *tunnel) for tunnel in _TUNNELS)
            yield from _solicitations(audit) if version == 6 else ()
