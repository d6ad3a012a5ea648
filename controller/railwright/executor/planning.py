"""Plans a fabric for the command line: its stages, what needs approval, and what is refused."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from railwright.api.kinds import Resources
from railwright.api.reasons import Reason
from railwright.compiler import markers
from railwright.configdb.config import entries, lookup, missing
from railwright.executor import pruning
from railwright.executor.earlier_ledgers import WithEarlierLedgers
from railwright.executor.ledger import Ledgers
from railwright.executor.managing_switch import SameSwitch, former_name
from railwright.executor.state_folder import StateFolder
from railwright.executor.state_store import StateStore
from railwright.planner.dry_run import DryRun, Stage
from railwright.planner.model import Condition, Observed, Ready, Refused
from railwright.planner.planner import Planner
from railwright.planner.ports.recabling import contradicted
from railwright.planner.rollout.batching import Batches
from railwright.planner.static.compiled import Goal
from railwright.planner.status import health, tuned
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

_INFORMATIONAL = (
    Reason.AUDITING,
    Reason.PROFILES_KEPT,
    *health.LEFT_OPEN,
    Reason.DRAINING,
    Reason.OBSERVING,
)
"""Reasons that are notes, not problems: the resources ask for them, or they await approval."""


@dataclass(frozen=True)
class Problem:
    subject: str
    reason: Reason
    message: str

    @classmethod
    def of(cls, subject: str, condition: Condition) -> "Problem":
        return cls(subject, condition.reason, condition.message)

    def __str__(self) -> str:
        return f"{self.subject}: {self.reason}: {self.message}"


@dataclass(frozen=True)
class FabricPlan:
    topology: Topology
    claims: Mapping[str, Claim]
    found: Mapping[str, Observed]
    state_store: StateStore
    dry_run: DryRun
    refusals: list[Problem]
    """Why a switch would reject its Sets, or why an undo or unmanage could not finish."""
    losses: list[pruning.Loss]

    @property
    def stages(self) -> list[Stage]:
        return self.dry_run.stages

    @property
    def goal(self) -> Goal:
        return self.dry_run.outcome.goal

    @property
    def operated(self) -> list[str]:
        """Switches that an operator manages."""
        return [
            switch
            for switch, seen in self.found.items()
            if lookup(seen.config, markers.OPERATOR) and not self.goal.skips(switch)
        ]

    @property
    def rules(self) -> dict[str, tuple[int, int]]:
        """For each leaf, the rules that it will hold and its budget."""
        budget = self.dry_run.outcome.allocator.budget
        leaves = () if self.goal.to_unmanage else filter(self.topology.host_ports, self.found)
        return {leaf: (budget.needed(leaf), budget.of(leaf)) for leaf in leaves}

    @property
    def cautions(self) -> list[Problem]:
        """The changes that no later Set could undo."""
        reason, lead = Reason.NO_UNDO, "no Set could undo this, as "
        if self.goal != Goal():
            reason, lead = Reason.STAYS_IN_ASIC, ""
        lasting = self.dry_run.lasting.items()
        return [Problem(f"Switch {switch}", reason, lead + why) for switch, why in lasting]

    def plan_hash(self) -> str:
        """Returns the hash that an operator would offer for these switches, or an empty string."""
        status = self.topology.fabric.status.rollout
        planner = Planner(self.topology, operator=True, goal=self.goal)
        if status.paused:
            planner.rollout_state.pause(status.paused)
        for switch, seen in self.found.items():
            planner.observe(switch, seen)
        proposal = Batches(planner).proposal(status.spent)
        return proposal.hash if proposal else ""


async def plan_fabric(
    topology: Topology,
    claims: Mapping[str, Claim],
    found: Mapping[str, Observed],
    state: StateFolder,
    state_store: StateStore,
    goal: Goal,
    *,
    resources: Resources | None = None,
    may_be_swept: bool = False,
) -> FabricPlan:
    """Plans the fabric from the reads in `found`. `resources` are the source of the claims.

    `may_be_swept` says that the ledger of a switch that was unmanaged may since have been deleted.
    """
    state_store = WithEarlierLedgers(state_store, state) if goal.to_unmanage else state_store
    ledgers, known, formers, refusals = Ledgers(state_store), {}, {}, []
    for name, seen in found.items():
        try:
            formers[name] = await former_name(topology, name, seen.config, ledgers, operator=False)
        except SameSwitch as error:
            formers[name] = error.former
            can_take_over = error.former and not goal.to_unmanage
            reason = Reason.MANAGED_ELSEWHERE if can_take_over else Reason.SAME_SWITCH
            if not goal.skips(name):
                refusals.append(Problem(f"Switch {name}", reason, str(error)))
        originals, saved = await ledgers.load(name, formers[name])
        in_flight = state.was_interrupted(name)
        known[name] = replace(seen, originals=originals, saved=saved, in_flight=in_flight)
    dry_run = DryRun(topology, claims, known, goal)
    refusals += _refusals(dry_run)
    if not goal.to_unmanage:
        for switch, condition in contradicted(known, dry_run.outcome.allocator):
            refusals.append(Problem.of(f"Switch {switch}", condition))
    for switch in sorted(goal.to_unmanage):
        config, subject = found[switch].config, f"Switch {switch}"
        has_our_config = not may_be_swept and any(key.ours for key, _ in entries(config))
        was_written = has_our_config or markers.tokens(config)
        names = filter(None, (switch, formers[switch]))
        if was_written and not any([await ledgers.has(name) for name in names]):
            place = state_store.place(switch, "ledger")
            problem = f"there is no {place}, so its original configuration is unknown"
            otherwise = "run apply to start afresh" if markers.tokens(config) else "leave it out"
            hint = f"use the --state or cluster that wrote to it, or {otherwise}"
            refusals.append(Problem(subject, Reason.NO_LEDGER, f"{problem}; {hint}"))
        elif markers.tokens(config) and known[switch].saved.partial:
            place = state.place(switch, "ledger")
            problem = f"an operator took it over from apply, whose ledger is not at {place}"
            hint = "give the --state that apply had, or --ledgers-lost to leave what it changed"
            refusals.append(Problem(subject, Reason.PARTIAL_LEDGER, f"{problem}; {hint}"))
    losses = pruning.losses(resources or Resources(), known, dry_run)
    return FabricPlan(topology, claims, known, state_store, dry_run, refusals, losses)


def _refusals(dry_run: DryRun) -> Iterator[Problem]:
    planner = dry_run.outcome
    for switch in sorted({change.switch for change in dry_run.changes}):
        if condition := health.invalid_entries(planner.context(switch)):
            yield Problem.of(f"Switch {switch}", condition)
    if planner.goal != Goal():
        cannot_finish = Reason.BASE_HELD, Reason.NEEDS_RELOAD
        yield from (problem for problem in problems(planner) if problem.reason in cannot_finish)


def _conditions(planner: Planner) -> Iterator[tuple[str, Condition]]:
    for switch in planner.topology.forwarding_switches:
        if not planner.goal.skips(switch):
            condition = planner.switch_status(switch)
            if condition.reason != Reason.MAINTENANCE:
                yield f"Switch {switch}", condition
    for key in () if planner.goal.to_unmanage else planner.allocator.claims:
        yield f"FabricIntent {key}", planner.claim_status(key)


def problems(planner: Planner) -> list[Problem]:
    """Returns every switch, claim or rollout that is not as the resources ask."""
    found = [
        Problem.of(subject, condition)
        for subject, condition in _conditions(planner)
        if not isinstance(condition, Ready) and condition.reason not in _INFORMATIONAL
    ]
    if paused := planner.rollout_state.paused:
        rollout = planner.rollout_state.rollout_id
        undo = f", or take it back with `apply --undo {rollout}`" if rollout else ""
        message = f"{paused}; fix that and apply again{undo}"
        found = [problem for problem in found if problem.reason != Reason.ROLLOUT_PAUSED]
        fabric = planner.topology.fabric.name
        found.append(Problem(f"Fabric {fabric}", Reason.ROLLOUT_PAUSED, message))
    return found


def _is_not_undone(planner: Planner, switch: str) -> bool:
    undo, context = planner.goal.undo, planner.context(switch)
    config, is_held = context.view.config, context.in_maintenance or context.mode != "Enforce"
    return bool(undo and is_held and missing(config, undo.inverse(switch, config)))


def notes(planner: Planner) -> list[Problem]:
    """Returns informational notes, such as the parts of their profiles that jobs do not get."""
    found = [Problem.of(of, c) for of, c in _conditions(planner) if c.reason in _INFORMATIONAL]
    for name, view in planner.views.items():
        if _is_not_undone(planner, name):
            message = "it keeps what the rollout wrote, since its state or mode allows no change"
            found.append(Problem(f"Switch {name}", Reason.NOT_UNDONE, message))
        if isinstance(cabled := planner.allocator.lldp.condition(name), Refused):
            found.append(Problem.of(f"Switch {name}", cabled))
        declared = planner.topology.switches[name].spec.sonic_version
        if view.facts.branch not in ("", declared) and not view.facts.is_too_old:
            release = view.facts.release(declared)
            message = f"it runs {view.facts.version}, so the limits of {release} apply"
            found.append(Problem(f"Switch {name}", Reason.OTHER_VERSION, message))
    for key in () if planner.goal.to_unmanage else planner.allocator.claims:
        condition = tuned.of_tuning(planner, key)
        is_as_asked = condition.reason in (Reason.NO_PROFILE, Reason.TUNING_DISABLED)
        if isinstance(condition, Refused) and not is_as_asked:
            found.append(Problem.of(f"FabricIntent {key}", condition))
    return found
