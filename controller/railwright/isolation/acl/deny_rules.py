"""The deny rules of a host port: tunnels, forged solicitations, protected prefixes, the rest."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from railwright.compiler.acl import ICMP, SPACES, UDP, rule_entry
from railwright.configdb.config import Entry
from railwright.isolation.names import AUDIT_OWNER, DROP_OWNER, GUARD_OWNER
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.topology import Topology

Layer = Literal["guard", "discovery", "protected", "final"]
_PRIORITIES: dict[Layer, tuple[int, int]] = {
    "guard": (2000, 1900),
    "discovery": (1400, 1390),
    "protected": (100, 50),
    "final": (20, 10),
}
"""Of each deny rule and, just below it, of the rule that only counts in its place."""

_VXLAN = (UDP, 4789)
_TUNNELS = ((4, None), (41, None), (47, None), _VXLAN)
"""IPv4 in IP, IPv6 in IP, GRE and VXLAN. What a switch decapsulates passes no ACL again."""
_SOLICITATIONS = (133, 135)
"""Router and neighbour solicitations. One with a forged source draws that address's traffic."""


class Deny(NamedTuple):
    prefix: Span
    audit: bool = False
    """Whether it counts the packets and lets them pass."""
    layer: Layer = "protected"
    protocol: int | None = None
    port: int | None = None
    icmp_type: int | None = None

    @classmethod
    def of(cls, prefix: Span) -> "Deny":
        """Returns the rule that a ledger lists by its prefix."""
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
        """Whether it matches addresses and no protocol. A ledger lists only these."""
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


def deny_rules(topology: Topology, switch: str, *, is_counting: bool = False) -> frozenset[Deny]:
    """`is_counting` says that the final deny rule awaits approval."""
    allowed = topology.fabric.spec.isolation.allow or ()
    allows_vxlan = any((t.protocol, t.port) == ("UDP", _VXLAN[1]) for t in allowed)
    audit = topology.mode_of(switch) == "Audit"
    return _deny_rules(topology.protected, audit, audit or is_counting, allows_vxlan)


@lru_cache(maxsize=64)
def _deny_rules(
    protected: AddressSet, audit: bool, audits_final: bool, allows_vxlan: bool
) -> frozenset[Deny]:
    tunnels = [tunnel for tunnel in _TUNNELS if not (allows_vxlan and tunnel == _VXLAN)]
    return frozenset(
        {
            *(Deny(space, audit, "guard", *t) for space in SPACES.values() for t in tunnels),
            *_solicitations(audit),
            *(Deny(prefix, audit) for prefix in protected.prefixes()),
            *(Deny(space, audits_final, "final") for space in SPACES.values()),
        }
    )


def _solicitations(audit: bool) -> Iterator[Deny]:
    return (Deny(SPACES[6], audit, "discovery", ICMP[6], icmp_type=n) for n in _SOLICITATIONS)


def possible_denies(version: int, destination: Span | None) -> Iterator[Deny]:
    """Yields every deny rule that Railwright could write with this destination."""
    for audit in (False, True):
        if destination:
            yield Deny(destination, audit)
        else:
            yield Deny(SPACES[version], audit, "final")
            yield from (Deny(SPACES[version], audit, "guard", *tunnel) for tunnel in _TUNNELS)
            yield from _solicitations(audit) if version == 6 else ()
