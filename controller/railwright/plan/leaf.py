"""The next step for one leaf's rules. It is safe in any order of moves, and if cut short."""

from collections import defaultdict
from dataclasses import dataclass, field

from railwright.compiler.isolation import FAMILIES, Drop, Permit, as_edits, drops, intact_tables
from railwright.configdb.config import Edits, Key
from railwright.fabric.topology import Topology
from railwright.plan.grants import Grants
from railwright.plan.model import INACTIVE
from railwright.plan.rules import Rule, removable
from railwright.plan.view import SwitchView


@dataclass
class LeafStep:
    permits: Edits = field(default_factory=dict)
    drops: Edits = field(default_factory=dict)
    repair: Edits = field(default_factory=dict)
    """Drops that were once in force. Putting them back comes before everything else..."""
    repair_would_cut: bool = False
    """...but the permits of running jobs, where those were lost too."""
    cramped: list[str] = field(default_factory=list)
    """Owners whose new rules do not fit beside their old ones."""
    unserved: list[str] = field(default_factory=list)
    """Claims that new drops would cut off."""
    stale: list[str] = field(default_factory=list)
    """Owners with rules that are no longer wanted."""


def next_rules(topology: Topology, grants: Grants, view: SwitchView, leaf: str) -> LeafStep:
    step = LeafStep()
    tables = intact_tables(view.config)
    present = {rule.exact for rule in view.rules.values()}
    wanted_drops = {d for d in drops(topology, leaf) if FAMILIES[d.prefix.version].table in tables}
    absent_drops = wanted_drops - present
    room = grants.budget.of(leaf) - len(view.names - view.lost) - len(absent_drops)
    jobs = grants.jobs_on(leaf)
    wanted = {c.owner: grants.granted.reach(c.owner).permits(leaf) for c in jobs.values()}
    found: dict[str, dict[str, Rule]] = defaultdict(dict)
    for name, rule in view.rules.items():
        if rule.forwards:
            found[rule.owner][name] = rule

    # An owner that already has rules may be revoking, which others wait for, so it goes first.
    for owner in sorted(wanted, key=lambda owner: (owner not in found, owner)):
        absent = {p for p in wanted[owner] - present if FAMILIES[p.prefix.version].table in tables}
        if absent and len(absent) > room:
            step.cramped.append(owner)
        elif absent:
            room -= len(absent)
            step.permits |= as_edits(absent, view.names)
    for owner, rules in found.items():
        stale = {name: r for name, r in rules.items() if r.exact not in wanted.get(owner, ())}
        if stale:
            step.stale.append(owner)
            step.permits |= _removals(grants, view, leaf, owner, stale)

    auditing = topology.mode_of(leaf) == "Audit"
    in_force: set[Permit | Drop] = set(view.in_force().values())
    if not absent_drops:
        if wanted_drops <= in_force:
            step.drops = {
                Key("ACL_RULE", name): None
                for name, rule in view.rules.items()
                if not rule.forwards
                and rule.exact not in wanted_drops
                # A mistyped protected prefix must not uncover the hosts that it used to cover.
                and (auditing or not (rule.exact and any(topology.exposed.within(rule.prefix))))
            }
    elif room >= 0:
        step.repair = as_edits(absent_drops & view.enforced, view.names)
        running = (claim for key, claim in jobs.items() if grants.may_be_running(key))
        step.repair_would_cut = any(wanted[claim.owner] - present for claim in running)
        # An audit cuts no one off, and is there to count the jobs that enforcing would.
        step.unserved = sorted(
            key
            for key, claim in jobs.items()
            if not (auditing or grants.is_served(claim)) or not wanted[claim.owner] <= in_force
        )
        if not step.unserved:
            step.drops = as_edits(absent_drops, view.names)
    return step


def _removals(
    grants: Grants, view: SwitchView, leaf: str, owner: str, stale: dict[str, Rule]
) -> Edits:
    if grants.is_frozen(owner):
        return {}
    rejected = {n for n, rule in stale.items() if rule.malformed or view.status.get(n) == INACTIVE}
    rest = {name: rule for name, rule in stale.items() if name not in rejected}
    covered = removable(rest, view.permits_of(owner), grants.members(owner), leaf)
    return {Key("ACL_RULE", name): None for name in (*rejected, *covered)}
