"""Renders a switch's whole configuration, as it is once everything has converged."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from railwright.common.errors import UserError
from railwright.compiler import markers, tuning
from railwright.compiler.device import METADATA, Device
from railwright.compiler.factory import factory_config, with_new_cards
from railwright.compiler.features import macsec, route_maps
from railwright.compiler.features.qos.feature import QOS
from railwright.compiler.recent import Recent
from railwright.compiler.registry import compile_static, static_problems
from railwright.compiler.static import StaticConfig
from railwright.configdb.config import Config, Edits, Key, edited, entries, merged
from railwright.configdb.facts import Interfaces
from railwright.configdb.interfaces import VRF_NAME, interface_key
from railwright.configdb.invalid import takes_route_maps
from railwright.isolation.backend import BUDGET_HINT
from railwright.isolation.backends import BACKEND
from railwright.isolation.prefixes import (
    Addressing,
    declared_addressing,
    subnet_in,
    without_tenant_addresses,
)
from railwright.isolation.reach import Reach
from railwright.isolation.vrf.interfaces import lacks_vrf, tenant_entries
from railwright.isolation.vrf.members import VrfMembers
from railwright.planner.ports import offsets
from railwright.topology.addresses import Span
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.identity import ADDRESSED
from railwright.topology.topology import Topology

_recent_qos = Recent[Config]()


class Unrenderable(UserError):
    def __init__(self, subject: str, *problems: str) -> None:
        super().__init__(f"{subject} {'; '.join(problems)}")
        self.problems = problems


def render(
    topology: Topology, claims: Mapping[str, Claim], current: Mapping[str, Config] | None = None
) -> Iterator[tuple[str, Config]]:
    """Yields each switch's configuration, built on its current one or else from nothing."""
    return iter(Rendered(topology, claims, current).items())


class Rendered(Mapping[str, Config]):
    """Each switch's configuration, rendered whenever it is looked up. That raises Unrenderable."""

    def __init__(
        self,
        topology: Topology,
        claims: Mapping[str, Claim],
        current: Mapping[str, Config] | None = None,
    ) -> None:
        self._topology, self._current = topology, current or {}
        ports: dict[str, set[PortId]] = defaultdict(set)
        self._jobs: dict[str, dict[str, Claim]] = defaultdict(dict)
        for key, claim in claims.items():
            ports[claim.owner] |= claim.ports
            for port in claim.ports:
                self._jobs[port.switch][key] = claim
        self._reaches: dict[str, list[Reach]] = defaultdict(list)
        self._in_use: set[Span] = set()
        self._addressing: dict[PortId, Addressing] = {}
        for owner, owned in ports.items():
            hosts = (port for port in owned if port in topology.hosts)
            addressing = {port: declared_addressing(topology, owner, port) for port in hosts}
            self._addressing |= addressing
            if clash := next(offsets.clashes(topology, owner, addressing), None):
                raise Unrenderable(f"Tenant {owner}:", clash.message)
            reach = Reach(topology, owner, addressing, addressing)
            for leaf in reach.sources:
                self._reaches[leaf].append(reach)
            self._in_use.update(*(prefixes for _, prefixes, _ in addressing.values()))

    def __iter__(self) -> Iterator[str]:
        return iter(self._topology.switches)

    def __len__(self) -> int:
        return len(self._topology.switches)

    def __contains__(self, switch: object) -> bool:
        return switch in self._topology.switches

    def __getitem__(self, switch: str) -> Config:
        return self._render(switch, self._base(switch))

    def _render(self, switch: str, found: Config) -> Config:
        topology = self._topology
        static = compile_static(topology, switch, found)
        if static.problems:
            raise Unrenderable(f"{switch}:", *static.problems)
        config = _with_static(found, static)
        rules, count = BACKEND.render(topology, switch, config, self._reaches[switch])
        self._check_budget(switch, count)
        rules |= self._tenant_entries(switch, config) if count else {}
        # Under Adopt, a file could not save the original thresholds that a job's would replace.
        jobs = self._jobs[switch] if topology.fabric.spec.qos == "Managed" else {}
        profiles = tuning.winning_profiles(topology.fabric.spec, static, jobs)
        tuned = tuning.compile_tuning(static, config, profiles)
        token: Edits = {} if markers.tokens(config) else {markers.token_key(1): markers.INERT}
        return edited(config, rules | tuned | token | _name(topology, switch, config))

    def check(self, switch: str) -> None:
        """Raises what rendering the switch would, in a fraction of the time."""
        topology, found = self._topology, self._base(switch)
        if problems := static_problems(topology, switch, found):
            raise Unrenderable(f"{switch}:", *problems)
        self._check_budget(switch, BACKEND.count(topology, switch, found, self._reaches[switch]))

    def _base(self, switch: str) -> Config:
        """Returns the configuration that the switch's static configuration is compiled against."""
        topology = self._topology
        if found := self._current.get(switch):
            found = with_new_cards(topology, switch, found)
        else:
            found = factory_config(topology, switch)
        former = without_tenant_addresses(topology, switch, found, BACKEND.tenant_prefixes(found))
        found = edited(found, former)
        found = edited(found, _outside_vrfs(topology, switch, found))
        _check_free(switch, found, self._in_use)
        found = edited(found, _without_route_maps(topology, switch, found))
        return macsec.encrypted(Device(topology, switch, found))

    def _check_budget(self, switch: str, count: int) -> None:
        if count and count > (budget := self._topology.rule_budget(switch)):
            problem = f"needs {count} isolation rules, and its budget is {budget}"
            raise Unrenderable(switch, f"{problem}; {BUDGET_HINT}")

    def _tenant_entries(self, leaf: str, config: Config) -> Edits:
        """Returns the granted ports' addresses in their tenants' prefixes, and their VRFs."""
        topology, edits = self._topology, Edits()
        for reach in self._reaches[leaf]:
            names = (name for senders in reach.sources[leaf].values() for name in senders)
            for port in (PortId(leaf, name) for name in names):
                addressing = self._addressing[port]
                edits |= self._binding(port, addressing.vrf, config) if addressing.vrf else {}
                edits |= tenant_entries(topology, config, reach.owner, port, addressing)
        return edits

    def _binding(self, port: PortId, vrf: str, config: Config) -> Edits:
        if port.switch in self._current and vrf not in config.get("VRF", ()):
            raise Unrenderable(f"{port.switch}:", lacks_vrf(vrf))
        key = interface_key(self._topology.ports[port].routed_by)
        return merged(config, Key("VRF", vrf), {}) | merged(config, key, {VRF_NAME: vrf})


def _outside_vrfs(topology: Topology, switch: str, config: Config) -> Edits:
    """Undoes earlier grants. Until every leaf enforces, the site's VRFs keep hosts apart."""
    if "VRF" not in config:
        return {}
    members = VrfMembers(switch)
    members.observe(config, Interfaces.at_rest(config), is_settled=True)
    members.locate(topology, config, {}, [*BACKEND.references(config)], is_known=True)
    edits = dict(members.as_if_outside)
    for one in members.interfaces.values() if topology.keeps_vrfs_as_found else ():
        edits |= one.in_vrf(one.found_in)
    return edits


def _with_static(config: Config, static: StaticConfig) -> Config:
    for stage, edits in static.features.items():
        config = _with_qos(config, edits) if stage == QOS.stage else edited(config, edits)
    for fields in filter(None, static.startup_metadata.values()):
        config = edited(config, merged(config, METADATA, {**fields}))
    return config


def _with_qos(config: Config, edits: Edits) -> Config:
    """Applies QoS. Its tables are most of a configuration, and switches of one kind share them."""
    own = {name: table for name, table in config.items() if name == METADATA.table}
    rest = {name: table for name, table in config.items() if name != METADATA.table}
    return own | _recent_qos.get((rest, edits), lambda: edited(rest, edits))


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
