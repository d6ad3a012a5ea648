"""What differs between two Topologies of one fabric, so that work can follow the edit."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from railwright.api.switch import Switch
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology

V = TypeVar("V")


class Changes:
    """It covers the whole fabric, even if the Topologies have only some planes.

    It costs a glance at each Switch, and the ports of those that were edited.
    """

    def __init__(self, before: Topology, after: Topology) -> None:
        self._before, self._after = before.whole, after.whole
        self.is_fabric_wide = _settings(before) != _settings(after)
        """Whether any switch may be affected, whatever the other attributes say."""

    def __bool__(self) -> bool:
        before, after = self._before, self._after
        others = [(t.prefixes, t.roster, t.renamed) for t in (before, after)]
        return self.is_fabric_wide or bool(self.switches) or others[0] != others[1]

    @cached_property
    def _edited(self) -> set[str]:
        """The Switches that were added or removed, or whose spec or labels differ."""
        before, after = self._before.switches, self._after.switches
        others = (name for name, switch in after.items() if before.get(name, switch) is not switch)
        return self.added_or_removed | {n for n in others if _differ(before[n], after[n])}

    @cached_property
    def added_or_removed(self) -> set[str]:
        return self._before.switches.keys() ^ self._after.switches.keys()

    @cached_property
    def switches(self) -> set[str]:
        """The Switches that were edited, or whose validation results differ."""
        before, after = self._before, self._after
        return self._edited.union(
            _differing(before.stalled, after.stalled),
            _differing(before.unsound_on, after.unsound_on),
            _differing(before.moved_from, after.moved_from),
            {*before.unaddressable} ^ {*after.unaddressable},
            (port.switch for port in before.one_sided_ends ^ after.one_sided_ends),
        )

    @cached_property
    def with_neighbours(self) -> set[str]:
        """Adds each switch that sees a difference at a far end, and every such one's chassis."""
        names = set(self.switches)
        for name in self._edited:
            ends = _differing(_far_view(self._before, name), _far_view(self._after, name))
            names.update(port.switch for port in ends)
        return names.union(*map(self._chassis_of, names))

    @cached_property
    def _recabled(self) -> set[str]:
        """The short names of the nodes and switches that LLDP may now match in another way."""
        names: set[str] = set()
        for name in self._edited:
            before, after = (_nics(t, name) for t in (self._before, self._after))
            names.update(node for _, node, _ in before ^ after)
            boxes = [_box(t.switches.get(name)) for t in (self._before, self._after)]
            if boxes[0] != boxes[1]:
                names |= {name, *self._chassis_of(name), *(box[0] for box in boxes if box)}
        return set(map(_short, names))

    @property
    def has_recabling(self) -> bool:
        return bool(self._recabled)

    def is_recabled(self, name: str) -> bool:
        """Whether a name, with or without a domain, may mean a node or switch that has moved."""
        return _short(name) in self._recabled

    @cached_property
    def _with_other_hosts(self) -> set[str]:
        return {n for n in self.switches if _hosting(self._before, n) != _hosting(self._after, n)}

    def affects_hosts_on(self, switch: str) -> bool:
        return switch in self._with_other_hosts

    @cached_property
    def _nodes(self) -> set[str]:
        both = self._before.ports_on, self._after.ports_on
        names = self._with_other_hosts
        ports = (ports_on[name] for ports_on in both for name in names if name in ports_on)
        return {_short(node) for own in ports for node in own.nodes}

    def affects_node(self, name: str) -> bool:
        """Whether a name, with or without a domain, may mean a node whose ports have changed."""
        return _short(name) in self._nodes

    @property
    def alters_cabling(self) -> bool:
        """Whether a switch has another place in the fabric, or a port another peer."""
        return self._alters(_cabling)

    @property
    def alters_paths(self) -> bool:
        """Whether traffic may take other paths, or go at another rate."""
        return self._alters(_forwarding) or self._before.unsound != self._after.unsound

    def _alters(self, aspect: Callable[[Topology, str], object]) -> bool:
        return bool(self.added_or_removed) or any(
            aspect(self._before, name) != aspect(self._after, name) for name in self._edited
        )

    def _chassis_of(self, switch: str) -> Iterator[str]:
        for topology in (self._before, self._after):
            if switch in topology.switches and (chassis := topology.switches[switch].spec.chassis):
                yield from (member.name for member in topology.systems[chassis.name].members)


def _settings(topology: Topology) -> tuple[object, ...]:
    fabric = topology.fabric.spec, topology.is_open, topology.macsec_key
    vrfs = topology.vrfs, topology.uses_vrfs, topology.small_prefixes
    return *fabric, *vrfs, topology.platforms, topology.planes


def _differ(one: Switch, other: Switch) -> bool:
    return (one.spec, one.metadata.labels) != (other.spec, other.metadata.labels)


def _differing(one: Mapping[V, object], other: Mapping[V, object]) -> set[V]:
    return {key for key in one.keys() | other.keys() if one.get(key) != other.get(key)}


def _far_view(topology: Topology, switch: str) -> dict[PortId, object]:
    """Returns all that each far end's configuration takes from this switch."""
    if switch not in topology.switches:
        return {}
    spec, ports = topology.switches[switch].spec, topology.ports_on[switch].by_name
    shared = spec.asn, spec.site, spec.hardware, spec.role
    return {far: (ports[port.name], shared) for port, far in topology.links_of(switch)}


def _cabling(topology: Topology, switch: str) -> object:
    spec = topology.switches[switch].spec
    return spec.role, spec.site, spec.plane, spec.chassis, [(p.name, p.peer) for p in spec.ports]


def _forwarding(topology: Topology, switch: str) -> object:
    """Returns a Switch's spec without how it is managed, or the lengths of its short cables."""
    spec = topology.switches[switch].spec
    ports = [
        (p.name, p.peer, p.addresses, p.speed_gbps, p.lossy, p.link, p.routed_by, p.unnumbered)
        + (p.cable_meters,) * topology.is_long(PortId(switch, p.name))
        for p in spec.ports
    ]
    return vars(spec) | {"management": None, "sonic_version": None, "ports": ports}


def _hosting(topology: Topology, switch: str) -> object:
    """Returns what decides whether and how a switch's nodes are served."""
    if switch not in topology.switches:
        return None
    spec = topology.switches[switch].spec
    place = (
        spec.state,
        spec.mode,
        spec.site,
        spec.plane,
        spec.hardware,
        switch in topology.unaddressable,
    )
    hosts = (port for port in spec.ports if port.peer.node)
    ports = [(p.name, p.peer, p.addresses, p.bgp, p.speed_gbps, p.link, p.routed_by) for p in hosts]
    return place, ports, topology.unsound_on.get(switch)


def _nics(topology: Topology, switch: str) -> set[tuple[PortId, str, str | None]]:
    ports = topology.ports_on[switch].hosts if switch in topology.switches else ()
    peers = ((port, topology.ports[port].peer) for port in ports)
    return {(port, peer.node or "", peer.nic) for port, peer in peers}


def _box(switch: Switch | None) -> tuple[str, tuple[str, int]] | None:
    """Returns a switch's host name and the hardware that names its ports."""
    if not switch:
        return None
    chassis = switch.spec.chassis
    return chassis.card_name if chassis else switch.name, switch.spec.hardware


def _short(name: str) -> str:
    return name.partition(".")[0].lower()
