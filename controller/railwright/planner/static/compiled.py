"""The static configuration compiled against one read of a switch. Jobs do not invalidate it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from railwright.common.text import listed
from railwright.compiler import markers
from railwright.compiler.device import gcu_of
from railwright.compiler.features.logins import depends_on_hosts
from railwright.compiler.features.vendor_extensions import VENDOR_EXTENSIONS
from railwright.compiler.registry import compile_static, inputs_digest
from railwright.compiler.static import StaticConfig
from railwright.configdb.config import Config, Edits, Key, edited, entries, lookup, missing
from railwright.configdb.facts import Facts
from railwright.configdb.invalid import blocking_errors, foreign_errors
from railwright.configdb.limits import Gcu
from railwright.isolation.backends import BACKEND
from railwright.isolation.prefixes import INTERFACE
from railwright.planner.stages import DENY, UNDO, UNMANAGE, VRFS
from railwright.planner.static.feature_changes import FeatureChange, feature_change
from railwright.planner.static.links import with_joining_members
from railwright.planner.static.mismatches import mismatches
from railwright.planner.static.prerequisites import prerequisites, with_usable_policy
from railwright.planner.static.reversal import Undo, restoring_originals
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class Goal:
    """What a command asks for in place of the resources' static configuration, if anything."""

    undo: Undo | None = None
    to_unmanage: Collection[str] = ()
    opening: bool | None = None
    """True removes the deny rules and False restores them. Nothing else changes meanwhile."""
    spared: frozenset[str] = frozenset()
    """Owners that lose no rule, because a revocation is waiting for approval."""

    def skips(self, switch: str) -> bool:
        return bool(self.to_unmanage) and switch not in self.to_unmanage


@dataclass(frozen=True)
class Compiled:
    found: Config = field(default_factory=dict)
    facts: Facts = field(default_factory=Facts)
    static: StaticConfig = field(default_factory=StaticConfig)
    """Without its features' entries, which are as large as the configuration."""
    binding: Edits = field(default_factory=dict)
    features: list[FeatureChange] = field(default_factory=list)
    mismatches: dict[PortId, str] = field(default_factory=dict)
    inputs: str = ""
    """A digest of the resources that the static configuration was compiled from."""
    is_unpatchable: bool = False
    """Whether GCU is certain to reject every Set."""
    missing_tables: Edits = field(default_factory=dict)
    """Tables that must be put back, since GCU rejects any Set that does not do so."""
    has_hosts: bool = False
    """Whether the switch has any port to isolate."""
    unbound: Edits = field(default_factory=dict)
    """The part of `binding` that isolation needs now. Old tables can serve for new ones."""
    stages: tuple[str, ...] = ()
    """The stages that were compiled, whether or not they have a change due."""
    depends_on_hosts: bool = False
    """Whether an edit of any host's subnet or tenant's prefix may change it."""

    @cached_property
    def unfinished_vrfs(self) -> frozenset[str]:
        """The names in what VRF-lite has yet to add, among which are those of the VRFs."""
        edits = next((feature.edits for feature in self.features if feature.name == VRFS), {})
        return frozenset(key.head for key, entry in edits.items() if entry is not None)

    def holds_for(self, found: Config, goal: Goal) -> bool:
        """Whether compiling against `found` would give the same.

        No feature looks at the fencing token, or wants any value of a threshold that jobs tune.
        But a change that is due holds the configuration that it starts from, and an undo checks it.
        """
        if (is_same := found == self.found) or self.features or goal.undo:
            return is_same
        tokens = map(markers.token_key, markers.tokens(found) | markers.tokens(self.found))
        back: Edits = {key: lookup(self.found, key) for key in tokens}
        for key, profile in self.static.shared_profiles.items():
            was, now = lookup(self.found, key), lookup(found, key)
            if key.ours and was and now and was.keys() == now.keys():
                back[key] = now | {name: was[name] for name in profile.tuned(None) if name in was}
        return edited(found, back) == self.found


def compiled(
    topology: Topology, switch: str, view: SwitchView, goal: Goal, last: Compiled | None = None
) -> Compiled:
    if not view.config:
        return Compiled()
    found = view.isolation.without_rules()
    if (prefix_addresses := view.addresses.names) and switch not in goal.to_unmanage:
        found = edited(found, {Key(INTERFACE, name): None for name in prefix_addresses})
    if view.vrfs.as_if_outside and switch not in goal.to_unmanage:
        found = edited(found, view.vrfs.as_if_outside)
    if last and last.facts == view.facts and last.holds_for(found, goal):
        return last
    spec = topology.switches[switch].spec
    gcu = gcu_of(topology, switch, view.facts)
    missing_tables, invalid = view.isolation.repairs(topology, found, gcu)
    keeps_static = (
        bool(goal.to_unmanage)
        or goal.opening is not None
        or spec.state == "Maintenance"
        or topology.mode_of(switch) == "Audit"
    )
    may_change_static = not (keeps_static or goal.undo or switch in topology.stalled)
    as_read = found
    first, found = prerequisites(
        topology, switch, found, gcu, invalid, may_change_static=may_change_static
    )
    whole = edited(found, {**view.absent})  # Keeps the site's fields in those entries.
    static = compile_static(topology, switch, whole, view.originals, view.facts)
    setup = BACKEND.setup(topology, switch, whole)
    extensions = (static.features.get(VENDOR_EXTENSIONS.stage, {}), *static.balancing.values())
    extension_tables = {key.table for edits in extensions for key in edits}
    if switch in goal.to_unmanage:
        originals = restoring_originals(whole, view.originals, static)
        back = with_usable_policy(topology, switch, whole, originals, gcu)
        static = _reversed(static, UNMANAGE, back, whole, gcu)
    elif keeps_static:
        static = replace(static, features={}, shared_profiles={}, unsupported=[], open_logins="")
    elif goal.undo:
        static = _undone(static, goal.undo, topology, switch, whole, gcu)
    elif not setup.is_replacing:
        static = replace(static, features=static.features | {DENY: {markers.COUNTING: None}})
    if (joined := with_joining_members(whole, static.features.values())) is not whole:
        setup = BACKEND.setup(topology, switch, joined)
    binding = missing(found, setup.entries)
    features = (
        feature_change(name, static, found, gcu, spec.management, extension_tables)
        for name in static.features
    )
    return Compiled(
        as_read,
        view.facts,
        replace(static, features={}),
        binding,
        [*first, *filter(None, features)],
        dict(mismatches(topology, switch, found)),
        inputs_digest(topology, switch),
        bool(invalid or blocking_errors(as_read, gcu.release)),
        missing_tables,
        bool(setup.entries),
        {k: e for k, e in binding.items() if not setup.is_replacing or lookup(as_read, k)},
        tuple(static.features),
        depends_on_hosts(topology, switch, whole),
    )


def _undone(
    static: StaticConfig, undo: Undo, topology: Topology, switch: str, found: Config, gcu: Gcu
) -> StaticConfig:
    if undo.problem:
        return replace(static, features={}, problem=undo.problem)
    if changed_since := undo.changed_since(switch, found):
        why = f"{listed(changed_since, 2)} changed again after {undo.rollout}; undo that first"
        return replace(static, features={}, problem=why)
    static = replace(static, balancing={})  # The undo may revert a mode's entries.
    back = with_usable_policy(topology, switch, found, undo.inverse(switch, found), gcu)
    return _reversed(static, UNDO, back, found, gcu)


def _reversed(
    static: StaticConfig, name: str, edits: Edits, found: Config, gcu: Gcu
) -> StaticConfig:
    # The isolation tables leave a port channel before it is removed.
    tables: Edits = {k: None for k, _ in entries(found, "ACL_TABLE") if BACKEND.is_setup(k)}
    errors = set(foreign_errors(edited(found, tables | edits), gcu.release))
    if new := sorted(errors.difference(foreign_errors(found, gcu.release))):
        return replace(static, features={}, problem=f"reverting would leave {new[0]}")
    return replace(static, features={name: edits}, startup_metadata={}, problem="", unsupported=[])
