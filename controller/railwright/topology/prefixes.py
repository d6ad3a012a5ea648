"""Which tenants' prefixes a fabric can use, and what is wrong with the others."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from railwright.api.errors import FieldError
from railwright.api.reasons import Reason
from railwright.api.tenant import Tenant
from railwright.common.text import listed
from railwright.topology.addresses import IPV4_SPACE, IPV6_SPACE, AddressSet, Span, subnet
from railwright.topology.cabling import Cabling, PortId
from railwright.topology.owners import owner_for
from railwright.topology.topology import Group, Topology


class PrefixCheck:
    """A tenant with any invalid prefix gets none, and no other tenant is affected."""

    def __init__(self, topology: Topology, in_use: AddressSet, tenants: Iterable[Tenant]) -> None:
        """`in_use` holds every subnet that a Switch has."""
        self.errors: list[FieldError] = []
        self.sound: dict[str, tuple[Span, ...]] = {}
        """The valid prefixes, by owner."""
        self.stalled: set[str] = set()
        """The names of the tenants whose prefixes cannot be used."""
        self._topology = topology
        self._in_use = in_use
        self._taken: dict[Span, str] = {}
        self._fitting: set[tuple[int, int]] = set()
        # Check Ready tenants first, so that an overlap is reported on the one just edited.
        for tenant in sorted(tenants, key=lambda tenant: not tenant.is_ready):
            for index, own in enumerate(tenant.spec.fabrics):
                if own.name == topology.fabric.name and own.prefixes:
                    self._check(tenant, index)

    def _check(self, tenant: Tenant, index: int) -> None:
        prefixes = [*map(subnet, tenant.spec.fabrics[index].prefixes)]
        path = ("spec", "fabrics", index, "prefixes")
        errors = [
            FieldError(tenant.ref, (*path, n), *words, Reason.INVALID_PREFIX)
            for n, prefix in enumerate(prefixes)
            if (words := self._problem(prefix, prefixes[:n]))
        ]
        self.errors += errors
        if errors or tenant.spec.scope != "Tenant":
            self.stalled.add(tenant.name)
        else:
            self.sound[owner_for(tenant.name)] = tuple(sorted(prefixes))
            self._taken |= dict.fromkeys(prefixes, tenant.name)

    def _problem(self, prefix: Span, earlier: list[Span]) -> tuple[str, str] | None:
        """Returns the problem with a prefix and a hint, or None if it is valid."""
        fabric, version = self._topology.fabric, prefix.version
        if any(other.version == version for other in earlier):
            return f"{prefix} is its second IPv{version} prefix", "give one per IP version"
        if prefix not in self._topology.protected:
            protected = listed(fabric.spec.isolation.protected_prefixes)
            hint = "choose one inside, or add it to the Fabric's isolation.protectedPrefixes"
            return f"{prefix} is outside the protected prefixes ({protected})", hint
        uses = self._uses if any(self._in_use.within(prefix)) else ()
        if use := next((use for use in uses if use[0].overlaps(prefix)), None):
            return f"{prefix} overlaps {use[0]} on {use[1]}", "choose one that no Switch uses"
        has_vrfs = fabric.spec.isolation.backend == "Vrf"
        taken = () if has_vrfs else self._taken
        if other := next((span for span in taken if span.overlaps(prefix)), None):
            problem = f"{prefix} overlaps {other} of Tenant {self._taken[other]}"
            return problem, "give each tenant its own"
        subnets = [*self._host_subnets.within(IPV6_SPACE if version == 6 else IPV4_SPACE)]
        if not subnets:
            problem = f"no host port of Fabric {fabric.name} has an IPv{version} address"
            return f"{problem} to take an offset from", "remove it, or give the ports one"
        # Valid subnets do not overlap, so they cannot clash in a prefix that could hold them all.
        is_wide = Span(subnets[0].first, subnets[-1].last).size <= prefix.size
        if has_vrfs and max(span.size for span, _ in self._hosts[version]) > prefix.size:
            return f"{prefix} is smaller than a port's subnet", "use a larger one"
        is_fitting = is_wide or (version, prefix.size) in self._fitting
        # In a VRF only the ports that the tenant has at one time must fit, as the planner checks.
        hosts = [] if is_fitting or has_vrfs else self._hosts[version]
        if clash := _clash(hosts, prefix):
            enough = next(wider for wider in prefix.supernets() if not _clash(hosts, wider))
            length = str(enough).partition("/")[2]
            return f"{prefix} is too small: {clash}", f"use a /{length} or larger"
        self._fitting.add((version, prefix.size))
        return self._joining(prefix)

    def _joining(self, prefix: Span) -> tuple[str, str] | None:
        """Rejects a prefix that would connect rails or domains, since one rule covers all of it."""
        if self._topology.fabric.spec.isolation.rails == "Any" and not self._topology.is_scale_up:
            return None
        if not (ports := self._cabled_across_groups.get(prefix.version)):
            return None
        one, other = ports
        rail, other_rail = (self._group_of(port).rail for port in ports)
        if rail == other_rail:
            return f"{prefix} would join the scale-up domains of {one} and {other}", "remove it"
        return (
            f"{prefix} would join rail {rail} ({one}) to rail {other_rail} ({other}), "
            f"although Fabric {self._topology.fabric.name} has rails: Same",
            "remove it, or set isolation.rails to Any",
        )

    @cached_property
    def _cabled_across_groups(self) -> dict[int, tuple[PortId, PortId]]:
        """By IP version, two host ports of different rails or domains that switches connect."""
        island_of, found = _islands(self._topology), {}
        for version, hosts in self._hosts.items():
            first: dict[str, PortId] = {}
            for _, port in hosts:
                other = first.setdefault(island_of[port.switch], port)
                one, two = self._group_of(other), self._group_of(port)
                if (one.rail, one.domain) != (two.rail, two.domain):
                    found[version] = other, port
                    break
        return found

    def _group_of(self, port: PortId) -> Group:
        return self._topology.valid_hosts[port.switch].ports[port].group

    @cached_property
    def _uses(self) -> list[tuple[Span, PortId]]:
        ports, switches = self._topology.ports.items(), self._topology.switches.items()
        return [
            *((subnet(a), port) for port, spec in ports for a in spec.addresses),
            *((subnet(a), PortId(n, "Loopback0")) for n, s in switches for a in s.spec.loopbacks),
        ]

    @cached_property
    def _host_subnets(self) -> AddressSet:
        subnets = [own.subnets for own in self._topology.valid_hosts.values()]
        return self._topology.memo.get("valid host subnets", AddressSet.union, subnets)

    @cached_property
    def _hosts(self) -> dict[int, list[tuple[Span, PortId]]]:
        """By IP version. Planned switches count, so that a prefix still fits once they forward."""
        valid = (host for own in self._topology.valid_hosts.values() for host in own.ports.items())
        # The ports of one interface share its subnets, so the first stands for all.
        first = ((p, host) for p, host in valid if self._topology.ports_with(p)[0] == p)
        hosts = [(span, port) for port, host in first for span in host.subnets]
        return {version: [use for use in hosts if use[0].version == version] for version in (4, 6)}


def _islands(cabling: Cabling) -> dict[str, str]:
    """Maps each switch to the first switch that cables or a chassis connect it to."""
    joined: dict[str, set[str]] = defaultdict(set)
    unsure = {port.switch for port in cabling.one_sided}
    for name, ports in cabling.ports_on.items():
        paired = (far.switch for _, far in cabling.links_of(name)) if name in unsure else None
        joined[name].update(paired or ports.neighbours)
    for system in cabling.systems.values():
        for name in system.declared:
            joined[name].update(system.declared)
    first: dict[str, str] = {}
    for start in cabling.switches:
        frontier = [] if start in first else [start]
        first.setdefault(start, start)
        for name in frontier:
            fresh = [far for far in joined[name] if far not in first]
            first |= dict.fromkeys(fresh, start)
            frontier += fresh
    return first


def _clash(hosts: list[tuple[Span, PortId]], prefix: Span) -> str:
    last: tuple[Span, PortId] | None = None
    for span, port in sorted((span.moved_into(prefix), port) for span, port in hosts):
        if span.size > prefix.size:
            return f"the subnet of {port} is larger"
        if last and last[0].overlaps(span):
            return f"{last[1]} and {port} would both get {span}"
        last = span, port
    return ""
