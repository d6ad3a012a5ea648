"""Indexes which owner's VRF each port may be in, and which tenants may use their VRFs."""

from collections.abc import Set
from typing import NamedTuple

from railwright.isolation.prefixes import TenantPrefix
from railwright.isolation.vrf.interfaces import HostInterface
from railwright.isolation.vrf.members import VrfMembers
from railwright.planner.ports.tally import Tally
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


class _Counted(NamedTuple):
    """What has been counted of one switch's `VrfMembers`."""

    interfaces: Set[tuple[str, object]] = frozenset()
    members: Set[tuple[str, str, str]] = frozenset()
    """Each port, VRF and owner."""
    owners: Set[tuple[str, str]] = frozenset()
    prefixes: Set[TenantPrefix] = frozenset()


class VrfReferences:
    def __init__(self, topology: Topology, changed_owners: set[str]) -> None:
        """`changed_owners` gains each tenant whose VRF or prefix becomes free, or taken."""
        self._tenant_of = {vrf.name: owner for owner, vrf in topology.vrfs.items()}
        self._outside = [
            TenantPrefix(owner, span)
            for owner, spans in topology.prefixes.items()
            for span in spans
            if not topology.vrf_of(owner)
        ]
        self.members: Tally[PortId, str] = Tally()
        """The owners in whose VRFs each port may be."""
        self.ports: Tally[str, PortId] = Tally()
        """The same, by owner."""
        self.leaves: Tally[str, str] = Tally()
        """By owner, the switches of those ports."""
        self.in_use: Tally[str, str] = Tally()
        """By VRF, the switches that may have a host port in it."""
        self.intruders: Tally[str, str] = Tally(changed_owners)
        """For each tenant, the others that may still have its VRF, or a route into its prefix."""
        self.last_held: Tally[str, str] = Tally()
        """By owner, the switches that have yet to be seen free of it in another tenant's VRF."""
        self.unfinished: Tally[str, str] = Tally()
        """By VRF, the switches whose static configuration still lacks a part of it."""
        self._counted: dict[str, _Counted] = {}
        self._unfinished: dict[str, Set[str]] = {}

    def update(self, switch: str, found: VrfMembers) -> set[PortId]:
        """Takes what a switch has now. Returns the ports that have changed."""
        if not (found.history or switch in self._counted):
            return set()
        had, has = self._counted.get(switch, _Counted()), _count(found)
        self._counted[switch] = has
        for these, others, step in ((has, had, 1), (had, has, -1)):
            for name, vrf, owner in these.members - others.members:
                self.members.add(PortId(switch, name), owner, step)
                self.ports.add(owner, PortId(switch, name), step)
                self.leaves.add(owner, switch, step)
                self.in_use.add(vrf, switch, step)
            for vrf, owner in these.owners - others.owners:
                if (tenant := self._tenant_of.get(vrf, owner)) != owner:
                    self.intruders.add(tenant, owner, step)
                    self.last_held.add(owner, switch, step)
            # The routes back from the services would lead a permit for that prefix into the VRF.
            for owner, span in these.prefixes - others.prefixes:
                for tenant, prefix in self._outside:
                    if tenant != owner and prefix.overlaps(span):
                        self.intruders.add(tenant, owner, step)
        changed = {name for name, _ in has.interfaces ^ had.interfaces}
        changed.update(name for name, _, _ in has.members ^ had.members)
        return {PortId(switch, name) for name in changed}

    def set_unfinished(self, switch: str, vrfs: Set[str]) -> None:
        before = self._unfinished.pop(switch, frozenset())
        if vrfs:
            self._unfinished[switch] = vrfs
        for vrf in before ^ vrfs:
            self.unfinished.add(vrf, switch, 1 if vrf in vrfs else -1)


def _count(found: VrfMembers) -> _Counted:
    vrfs, ports = found.history.vrfs, found.on_port.items()

    def state(one: HostInterface) -> object:
        return one.vrf, frozenset(one.present)

    return _Counted(
        {(port, state(one)) for port, one in ports} | {(port, None) for port in found.exposed},
        {(port, vrf, vrfs[vrf].owner) for port, one in ports for vrf in one.possible},
        {(name, used.owner) for name, used in vrfs.items()},
        {
            TenantPrefix(vrfs[vrf].owner, prefix)
            for vrf in {vrf for _, one in ports for vrf in one.possible}
            for prefix in vrfs[vrf].prefixes
        },
    )
