"""A switch's base against one read of it. What follows jobs does not change this."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from railwright.api.faults import listed
from railwright.compiler import macsec, markers
from railwright.compiler.addressing import INTERFACE
from railwright.compiler.base import Base, compile_base
from railwright.compiler.device import updater_of
from railwright.compiler.isolation import table_in
from railwright.compiler.tables import TABLES, Tables, bound_ports
from railwright.configdb.config import Config, Edits, Key, edited, lookup, missing
from railwright.configdb.facts import Facts
from railwright.configdb.invalid import blocking_faults, foreign_faults
from railwright.configdb.limits import Updater
from railwright.fabric.addresses import subnet
from railwright.fabric.identity import memberships, routed_subnets
from railwright.fabric.topology import PortId, Target, Topology
from railwright.plan.prerequisites import going_back, prerequisites, tables_to_put_back
from railwright.plan.reversal import Undo, as_found
from railwright.plan.sections import Section, unfinished
from railwright.plan.stages import DENY, HAND_BACK, UNDO
from railwright.plan.view import SwitchView


@dataclass(frozen=True)
class Goal:
    """What stands in for the resources' base, if anything does."""

    undo: Undo | None = None
    hand_back: Collection[str] = ()
    opening: bool | None = None
    """True takes the drops away and False lets them come back. Either does nothing else."""
    spared: frozenset[str] = frozenset()
    """Owners that lose no rule, because a revocation waits for consent."""

    def passes_over(self, switch: str) -> bool:
        return bool(self.hand_back) and switch not in self.hand_back


@dataclass(frozen=True)
class Compiled:
    found: Config = field(default_factory=dict)
    facts: Facts = field(default_factory=Facts)
    base: Base = field(default_factory=lambda: Base({}))
    binding: Edits = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)
    misfits: dict[PortId, str] = field(default_factory=dict)
    inputs: str = ""
    """A digest of the resources that the base came from."""
    is_unpatchable: bool = False
    """Whether its updater is sure to refuse every Set."""
    missing_tables: Edits = field(default_factory=dict)
    """Its updater refuses every Set that does not put these back."""

    @property
    def unbound(self) -> Edits:
        """The binding, but for new tables that outgoing ones still stand in for."""
        if not self.binding or not Tables.of(self.found).outgoing:
            return self.binding
        return {key: entry for key, entry in self.binding.items() if lookup(self.found, key)}


def compiled(
    topology: Topology, switch: str, view: SwitchView, goal: Goal, last: Compiled | None = None
) -> Compiled:
    if not view.config:
        return Compiled()
    malformed = [name for name, rule in view.rules.items() if rule.malformed]
    found = _without_isolation_rules(view.config, malformed)
    if (lent := view.addresses.names) and switch not in goal.hand_back:
        found = edited(found, {Key(INTERFACE, name): None for name in lent})
    if last and last.found == found and last.facts == view.facts:
        return last
    spec = topology.switches[switch].spec
    updater = updater_of(topology, switch, view.facts)
    missing_tables = tables_to_put_back(topology, switch, found, updater)
    present = {*found.get("ACL_TABLE", ()), *(key.name for key in missing_tables)}
    invalid = [*malformed, *(name for name in view.rules if table_in(name) not in present)]
    keeps_base = (
        bool(goal.hand_back)
        or goal.opening is not None
        or spec.state == "Maintenance"
        or topology.mode_of(switch) == "Audit"
    )
    may_change_base = not (keeps_base or goal.undo or switch in topology.stalled)
    as_read = found
    first, found = prerequisites(
        topology, switch, found, updater, invalid, may_change_base=may_change_base
    )
    whole = edited(found, {**view.absent})  # Or the site's own fields in those would be lost.
    base = compile_base(topology, Target(switch), whole, view.ledger, view.facts)
    dialects = (base.sections.get("dialects", {}), *base.balancing.values())
    dialect_tables = {key.table for edits in dialects for key in edits}
    if switch in goal.hand_back:
        back = going_back(topology, switch, whole, as_found(whole, view.ledger, base), updater)
        base = _reversed(base, HAND_BACK, back, whole, updater)
    elif keeps_base:
        base = replace(base, sections={}, slots={}, unsupported=[], open_logins="")
    elif goal.undo:
        base = _undone(base, goal.undo, topology, switch, whole, updater)
    elif not view.tables.outgoing:
        base = replace(base, sections=base.sections | {DENY: {markers.COUNTING: None}})
    sections = (
        unfinished(
            name,
            wanted,
            found,
            updater,
            modes=base.modes.get(name, ()),
            management=spec.management,
            dialect_tables=dialect_tables if name in ("dialects", UNDO, HAND_BACK) else (),
        )
        for name, wanted in base.sections.items()
    )
    return Compiled(
        as_read,
        view.facts,
        base,
        missing(found, base.isolation),
        [*first, *filter(None, sections)],
        dict(_misfits(topology, switch, found)),
        _inputs(topology, switch),
        bool(invalid or blocking_faults(as_read, updater.release)),
        missing_tables,
    )


def _without_isolation_rules(config: Config, malformed: Collection[str]) -> Config:
    """One whose table has gone stays, to tell under which name that must come back.

    So does a malformed one, which is in the way of the base.
    """
    tables = config.get("ACL_TABLE", {}).keys() & TABLES
    rules = {n: rule for n, rule in config.get("ACL_RULE", {}).items() if table_in(n) not in tables}
    rules |= {name: config["ACL_RULE"][name] for name in malformed}
    others = {name: table for name, table in config.items() if name != "ACL_RULE"}
    return others | {"ACL_RULE": rules} if rules else others


def _undone(
    base: Base, undo: Undo, topology: Topology, switch: str, found: Config, updater: Updater
) -> Base:
    if undo.problem:
        return replace(base, sections={}, problem=undo.problem)
    if overtaken := undo.overtaken(switch, found):
        why = f"{listed(overtaken, 2)} changed again after {undo.rollout}; undo that first"
        return replace(base, sections={}, problem=why)
    base = replace(base, balancing={})  # A mode's entries may be among those that go back.
    back = going_back(topology, switch, found, undo.inverse(switch, found), updater)
    return _reversed(base, UNDO, back, found, updater)


def _reversed(base: Base, name: str, edits: Edits, found: Config, updater: Updater) -> Base:
    faults = set(foreign_faults(edited(found, edits), updater.release))
    if new := sorted(faults.difference(foreign_faults(found, updater.release))):
        return replace(base, sections={}, problem=f"going back would leave {new[0]}")
    return replace(base, sections={name: edits}, modes={}, problem="", unsupported=[])


def _misfits(topology: Topology, switch: str, config: Config) -> Iterator[tuple[PortId, str]]:
    """A permit names a subnet, so one that is really on another port would join two owners."""
    routed, groups, bound = routed_subnets(config), memberships(config), bound_ports(config)
    for port in topology.host_ports(switch):
        addresses = topology.ports[port].addresses
        if port.name in groups:
            yield port, f"it is in {groups[port.name]}, and only a routed port can be isolated"
        elif absent := [a for a in addresses if subnet(a) not in routed[port.name]]:
            yield port, f"the switch does not route {absent[0]} on it"
        elif port in topology.link_ends and port.name not in bound:
            yield port, "another Switch names it as a link"


_OF_FABRIC = {"qos", "underlay", "classes", "balancing", "overlays", "isolation"}
_OF_SWITCH = {"role", "hwsku", "asn", "loopbacks", "ports"}


def _inputs(topology: Topology, switch: str) -> str:
    """Defaults are left out, so that a new field in a later release changes nothing."""
    spec, platform = topology.switches[switch].spec, topology.platform(switch)
    labels = topology.switches[switch].metadata.labels
    far_ends = (topology.far_end(PortId(switch, port.name)) for port in spec.ports)
    parts = [
        topology.fabric.spec.model_dump_json(include=_OF_FABRIC, exclude_defaults=True),
        spec.model_dump_json(include=_OF_SWITCH, exclude_defaults=True),
        str(sorted(labels.items())) if topology.fabric.spec.overlays else "",
        platform.model_dump_json(exclude_defaults=True) if platform else "",
        *(
            f"{topology.switches[far.switch].spec.asn} {end.addresses} {end.cable_meters}"
            for far in far_ends
            if far and (end := topology.ports[far])
        ),
        *macsec.inputs_of(topology, switch),
        *([topology.systems[spec.chassis.name].digest] if spec.chassis else []),
    ]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
