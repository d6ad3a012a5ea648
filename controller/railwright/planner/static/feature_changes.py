"""Splits a feature's change into Sets that are each valid alone and end within the time limit."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from railwright.api.switch import Management
from railwright.common.text import listed
from railwright.compiler.features.macsec import is_prerequisite
from railwright.compiler.features.qos.leftovers import PROFILES
from railwright.compiler.features.vendor_extensions import VENDOR_EXTENSIONS
from railwright.compiler.static import StaticConfig
from railwright.configdb.bgp_policy import first_policy_edits
from railwright.configdb.config import Config, Edits, Entry, Key, edited, missing, natural
from railwright.configdb.limits import Gcu, can_be_loaded, interrupted, stays_in_asic
from railwright.configdb.vrfs import is_vrf_marker, removed_vrfs
from railwright.planner.stages import DENY, LOGINS, UNDO, UNMANAGE, VRFS
from railwright.planner.static import login_order, vrf_order
from railwright.planner.static.bindings import binding_sets, is_binding, with_watchdogs
from railwright.planner.static.links import first_link_edits
from railwright.planner.static.portions import portion
from railwright.planner.static.sessions import replaced_sessions
from railwright.planner.switches.paths import Path, paths_of

PORTS_PER_SET = 8
POLICIES_PER_SET = 25
"""On every release, each field that a session gains or loses costs a move or two."""
_REMOVE_EXTENSIONS = (VENDOR_EXTENSIONS.stage, UNDO, UNMANAGE)
"""The stages that can remove a vendor extension's entries."""


@dataclass(frozen=True)
class FeatureChange:
    """The edits that one feature still needs on one switch."""

    name: str
    edits: Edits
    config: Config = field(repr=False)
    gcu: Gcu
    interrupts: frozenset[str] = frozenset()
    refusal: str = ""
    """Why GCU would reject the edits."""
    loadable: bool = False
    """Whether they would take effect anyway if written straight to CONFIG_DB."""
    direct: bool = False
    """Whether they will be written that way."""
    extension_tables: frozenset[str] = frozenset()
    managed_over: int = 4
    """The IP version by which Railwright reaches the switch."""

    def interrupted_by(self, edits: Edits) -> frozenset[str]:
        """Returns what the edits interrupt. Removing an extension's entry changes jobs' mode."""
        removed = (key.table for key, entry in edits.items() if entry is None)
        loses_a_mode = not self.extension_tables.isdisjoint(removed)
        in_use = vrf_order.without_removals(self.config, edits, self.removed_vrfs)
        return frozenset([*interrupted(self.config, in_use), *["load balancing"] * loses_a_mode])

    @cached_property
    def removed_vrfs(self) -> set[str]:
        """The VRFs that no tenant has. No port is in one when it goes, so no job need end first."""
        return removed_vrfs(self.edits) if self.name == VRFS else set()

    @property
    def is_possible(self) -> bool:
        return not self.refusal or self.direct

    @property
    def disruptive(self) -> bool:
        return bool(self.interrupts) or self.direct

    @cached_property
    def caution(self) -> str:
        """Why it needs approval although it interrupts nothing. Jobs start without it."""
        if self.name == DENY:
            return "drop whatever hosts send outside their owner and isolation.services"
        if self.removed_vrfs:
            return f"remove {listed(sorted(self.removed_vrfs))}"
        if self.name == LOGINS and login_order.adds_first_rule(self.config, self.edits):
            return "add the switch's first control-plane ACL, which accepts all but the hosts"
        if self.name == LOGINS and login_order.stops_accepting(self.config, self.edits):
            return "stop accepting all but the hosts, so that only the site's rules let anyone in"
        return ""

    @property
    def is_reversal(self) -> bool:
        return self.name in (UNDO, UNMANAGE)

    @property
    def why_irreversible(self) -> str:
        check = stays_in_asic if self.is_reversal else self.gcu.irreversible
        return listed(check(self.config, self.edits), 1)

    @cached_property
    def paths_after(self) -> dict[str, Path]:
        return paths_of(edited(self.config, self.edits))

    def to_put_back(self, part: Edits) -> dict[Key, Entry]:
        """Returns the entries that one of its Sets removes temporarily, as they are to return."""
        removed = (key for key, entry in part.items() if entry is None)
        return {key: entry for key in removed if (entry := self.edits.get(key)) is not None}

    def first_set(self) -> Edits:
        if logins := login_order.first_login_edits(self.config, self.edits, self.managed_over):
            return portion(self.gcu, self.config, logins)
        if policy := first_policy_edits(self.config, self.edits):
            return portion(self.gcu, self.config, dict(islice(policy.items(), POLICIES_PER_SET)))
        if vrfs := vrf_order.first_vrf_edits(self.config, self.edits):
            return portion(self.gcu, self.config, vrfs)
        phases = {
            key: _phase(self.config, key, entry, wakes_daemon=self.is_reversal)
            for key, entry in self.edits.items()
        }
        phase = min(phases.values())
        edits = {key: entry for key, entry in self.edits.items() if phases[key] == phase}
        if phase == _DEFINITIONS and (sessions := replaced_sessions(self.config, edits)):
            return portion(self.gcu, self.config, dict.fromkeys(sessions))
        if phase == _DEFINITIONS and (links := first_link_edits(edits)):
            return portion(self.gcu, self.config, links)
        if phase == _BINDINGS:
            return next(binding_sets(self.gcu, self.config, edits))
        if phase == _PORTS:
            first = sorted(edits, key=lambda key: natural(key.name))[:PORTS_PER_SET]
            return {key: edits[key] for key in first}
        return portion(self.gcu, self.config, edits)


def feature_change(
    name: str,
    static: StaticConfig,
    config: Config,
    gcu: Gcu,
    management: Management,
    extension_tables: Iterable[str],
) -> FeatureChange | None:
    """Returns what a feature still needs, or None."""
    edits = with_watchdogs(config, missing(config, static.features[name]))
    if name == VRFS:
        edits = vrf_order.additions_first(config, edits)
    edits = replaced_sessions(config, edits) | vrf_order.going_first(config, edits) | edits
    startup_fields = static.startup_metadata.get(name, ())
    at_start_up = [f"DEVICE_METADATA {field} is read only at start-up" for field in startup_fields]
    if not edits and not at_start_up:
        return None
    refusal = listed([*at_start_up, *gcu.needs_reload(config, edits)], 2)
    loadable = bool(refusal) and not at_start_up and can_be_loaded(config, edits)
    direct = loadable and management.direct_load
    tables = frozenset(extension_tables if name in _REMOVE_EXTENSIONS else ())
    change = FeatureChange(name, edits, config, gcu, frozenset(), refusal, loadable, direct, tables)
    version = login_order.managed_over(management.address, config)
    return replace(change, interrupts=change.interrupted_by(edits), managed_over=version)


_KEYS, _PORTS, _DEFINITIONS, _BINDINGS, _LEFTOVERS, _MARKERS = range(6)


def _phase(config: Config, key: Key, entry: Entry | None, *, wakes_daemon: bool) -> int:
    if is_prerequisite(key, entry):
        return _KEYS
    if key.table == "PORT":
        return _PORTS  # In a Set of its own, since the buffer daemon reacts by writing CONFIG_DB.
    if is_binding(key):
        return _BINDINGS
    if key.table == "CABLE_LENGTH" and wakes_daemon:
        return _LEFTOVERS  # Last, or the daemon would write its ranges over our single groups.
    if entry is None and (key.table in PROFILES or vrf_order.is_leftover(config, key)):
        return _LEFTOVERS
    return _MARKERS if entry is None and is_vrf_marker(key) else _DEFINITIONS
