"""Renders a switch's whole configuration, as it is once everything has converged."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from railwright.common.errors import UserError
from railwright.compiler import markers, tuning
from railwright.compiler.device import METADATA, Device
from railwright.compiler.factory import factory_config, with_new_cards
from railwright.compiler.features import macsec, route_maps
from railwright.compiler.registry import compile_static
from railwright.configdb.config import Config, Edits, Key, edited, entries, merged
from railwright.configdb.invalid import takes_route_maps
from railwright.isolation.backend import BUDGET_HINT
from railwright.isolation.backends import BACKEND
from railwright.isolation.prefixes import (
    INTERFACE,
    address_names,
    declared_addressing,
    subnet_in,
    without_tenant_addresses,
)
from railwright.isolation.reach import Reach
from railwright.topology.addresses import Span
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.identity import ADDRESSED
from railwright.topology.topology import Topology


class Unrenderable(UserError):
    def __init__(self, subject: str, *problems: str) -> None:
        super().__init__(f"{subject} {'; '.join(problems)}")
        self.problems = problems


def render(
    topology: Topology, claims: Mapping[str, Claim], current: Mapping[str, Config] | None = None
) -> Iterator[tuple[str, Config]]:
    """Yields each switch's configuration, built on its current one or else from nothing."""
    return ((name, make()) for name, make in renderers(topology, claims, current or {}))


def renderers(
    topology: Topology, claims: Mapping[str, Claim], current: Mapping[str, Config]
) -> Iterator[tuple[str, Callable[[], Config]]]:
    """Yields a function to render each switch, so that a caller can continue past an error."""
    ports: dict[str, set[PortId]] = defaultdict(set)
    jobs: dict[str, dict[str, Claim]] = defaultdict(dict)
    for key, claim in claims.items():
        ports[claim.owner] |= claim.ports
        for port in claim.ports:
            jobs[port.switch][key] = claim
    reaches: dict[str, list[Reach]] = defaultdict(list)
    addresses: dict[str, Edits] = defaultdict(dict)
    in_use: set[Span] = set()
    for owner, owned in ports.items():
        hosts = (port for port in owned if port in topology.hosts)
        addressing = {port: declared_addressing(topology, owner, port) for port in hosts}
        reach = Reach(topology, owner, addressing, addressing)
        for leaf in reach.sources:
            reaches[leaf].append(reach)
        for port, (_, prefixes) in addressing.items():
            in_use.update(prefixes)
            names = (name for prefix in prefixes for name in address_names(topology, port, prefix))
            addresses[port.switch] |= {Key(INTERFACE, name): {} for name in names}

    def rendered(name: str) -> Config:
        found = current.get(name)
        found = with_new_cards(topology, name, found) if found else factory_config(topology, name)
        former = without_tenant_addresses(topology, name, found, BACKEND.tenant_prefixes(found))
        found = edited(found, former)
        _check_free(name, found, in_use)
        return _render_switch(topology, name, found, reaches[name], addresses[name], jobs[name])

    return ((name, partial(rendered, name)) for name in topology.switches)


def _render_switch(
    topology: Topology,
    switch: str,
    found: Config,
    reaches: list[Reach],
    addresses: Edits,
    jobs: Mapping[str, Claim],
) -> Config:
    found = edited(found, _without_route_maps(topology, switch, found))
    found = macsec.encrypted(Device(topology, switch, found))
    static = compile_static(topology, switch, found)
    if problems := [static.problem] if static.problem else static.unsupported:
        raise Unrenderable(f"{switch}:", *problems)
    config = found
    for edits in static.features.values():
        config = edited(config, edits)
    for fields in filter(None, static.startup_metadata.values()):
        config = edited(config, merged(config, METADATA, {**fields}))
    rules, count = BACKEND.render(topology, switch, found, reaches)
    if count > (budget := topology.rule_budget(switch) if count else 0):
        problem = f"needs {count} isolation rules, and its budget is {budget}"
        raise Unrenderable(switch, f"{problem}; {BUDGET_HINT}")
    rules |= addresses if count else {}
    # Under Adopt, a file could not save the original thresholds that a job's would replace.
    is_ours = topology.fabric.spec.qos == "Managed"
    profiles = tuning.winning_profiles(topology.fabric.spec, static, jobs if is_ours else {})
    token: Edits = {} if markers.tokens(config) else {markers.token_key(1): markers.INERT}
    name = _name(topology, switch, config)
    return edited(config, rules | tuning.compile_tuning(static, config, profiles) | token | name)


def _without_route_maps(topology: Topology, switch: str, found: Config) -> Edits:
    is_refused = not takes_route_maps(topology.switches[switch].spec.sonic_version)
    edits = route_maps.unbound(topology, switch, found) if is_refused else {}
    return edits | route_maps.retired(topology, switch, edited(found, edits))


def _name(topology: Topology, switch: str, config: Config) -> Edits:
    """Adds the name marker. An existing one is kept, unless it was copied from another switch."""
    found = markers.names(config)
    if any(name.switch == switch or name.switch not in topology.switches for name in found):
        return {}
    return markers.naming(config, markers.SwitchName(topology.fabric.name, switch))


def _check_free(switch: str, found: Config, prefixes: set[Span]) -> None:
    for key, _ in entries(found, *ADDRESSED) if prefixes else ():
        if (span := subnet_in(key.name)) and (homes := [*filter(span.overlaps, prefixes)]):
            problem = f"{key} lies inside {min(homes)}, whose tenant could reach it"
            raise Unrenderable(f"{switch}:", f"{problem}; remove it, or choose another prefix")
