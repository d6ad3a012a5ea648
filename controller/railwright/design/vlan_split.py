"""Plans how a VLAN's hosts move to routed links of their own, a few at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_interface
from itertools import islice

from railwright.api.switch import Port, Switch
from railwright.common.errors import UserError
from railwright.common.text import counted, listed, suggest
from railwright.configdb.interfaces import is_vlan, tag_of
from railwright.topology.addresses import AddressSet, Span, subnet
from railwright.topology.topology import Topology

_SAVE = "config save -y"


@dataclass(frozen=True)
class Move:
    """One host's link: a port, or a port channel."""

    link: str
    ports: tuple[Port, ...]
    subnets: tuple[Span, ...]

    @property
    def switch_addresses(self) -> list[str]:
        """SONiC's firewall shields the even end of a /31, so that end is the switch's."""
        return [*map(str, self.subnets)]

    @property
    def host_addresses(self) -> list[str]:
        ends = map(ip_interface, self.switch_addresses)
        return [f"{end.ip + 1}/{end.network.prefixlen}" for end in ends]


@dataclass(frozen=True)
class Stage:
    moves: tuple[Move, ...]
    switch: Switch
    """The Switch with this stage's moves, and every earlier one."""
    commands: tuple[str, ...]
    """What a site runs on the switch, where Railwright does not write the underlay."""
    cleanup: tuple[str, ...] = ()
    """What it runs once the last Switch is applied, and so no rule leads to the VLAN."""


def stages(
    topology: Topology, switch: str, vlan: str, pools: Sequence[Span], hosts_per_stage: int
) -> list[Stage]:
    """Raises UserError if the VLAN has no hosts, or the pools cannot serve them."""
    links = _links(topology, switch, vlan)
    old = next(iter(links.values()))[0].addresses
    free = [_free_subnets(topology, pool, len(links)) for pool in _by_version(pools, old, vlan)]
    moves = [
        Move(link, tuple(ports), tuple(subnets))
        for (link, ports), *subnets in zip(links.items(), *free, strict=True)
    ]
    found, edited = [], topology.switches[switch]
    for start in range(0, len(moves), hosts_per_stage):
        own = tuple(moves[start : start + hosts_per_stage])
        edited = _routed(edited, own)
        commands = [command for move in own for command in _commands(vlan, move)]
        found.append(Stage(own, edited, (*commands, _SAVE)))
    cleanup = [f"config interface ip remove {vlan} {address}" for address in old]
    found[-1] = replace(found[-1], cleanup=(*cleanup, f"config vlan del {tag_of(vlan)}", _SAVE))
    return found


def _links(topology: Topology, switch: str, vlan: str) -> dict[str, list[Port]]:
    ports, links = topology.ports_on[switch].by_name.values(), dict[str, list[Port]]()
    hosts = [port for port in ports if port.peer.node and is_vlan(port.routed_by)]
    for port in (port for port in hosts if port.routed_by == vlan):
        links.setdefault(port.link, []).append(port)
    if not links:
        known = dict.fromkeys(port.routed_by for port in hosts)
        hint = f"use {listed(known)}" if known else "give its hosts' ports their interface first"
        raise UserError(f"Switch {switch} has no host in {vlan}; {suggest(vlan, known, hint)}")
    return links


def _by_version(pools: Sequence[Span], addresses: list[str], vlan: str) -> list[Span]:
    versions = sorted({subnet(address).version for address in addresses})
    if sorted(pool.version for pool in pools) != versions:
        needed = " and ".join(f"IPv{version}" for version in versions)
        raise UserError(f"{vlan} has {needed} addresses; give one --pool for each, and no other")
    return sorted(pools)


def _free_subnets(topology: Topology, pool: Span, count: int) -> list[Span]:
    if pool not in topology.protected:
        prefixes = listed(topology.fabric.spec.isolation.protected_prefixes)
        hint = "choose one inside, or add it to the Fabric's isolation.protectedPrefixes"
        raise UserError(f"--pool {pool} is outside the protected prefixes ({prefixes}); {hint}")
    declared = (subnet(a) for switch in topology.switches.values() for a in switch.spec.addresses)
    unused = AddressSet.of([pool]) - topology.in_use - AddressSet.of(declared)
    pairs = (
        Span(first, first + 1)
        for span in unused.spans
        for first in range(span.first + span.first % 2, span.last, 2)
    )
    if len(subnets := [*islice(pairs, count)]) < count:
        room = f"room for {counted(len(subnets), 'link')}, and {count} must move"
        raise UserError(f"--pool {pool} has {room}; give a larger one that nothing uses")
    return subnets


def _routed(switch: Switch, moves: Sequence[Move]) -> Switch:
    addresses = {move.link: move.switch_addresses for move in moves}
    manifest = switch.as_given()
    for port, row in zip(switch.spec.ports, manifest["spec"]["ports"], strict=True):
        if port.link in addresses:
            del row["interface"]
            row["addresses"] = addresses[port.link]
    return Switch.model_validate(manifest)


def _commands(vlan: str, move: Move) -> Iterator[str]:
    yield f"config vlan member del {tag_of(vlan)} {move.link}"
    yield f"config switchport mode routed {move.link}"
    yield from (f"config interface ip add {move.link} {own}" for own in move.switch_addresses)
