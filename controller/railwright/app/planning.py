"""A fabric's plan, with what it would need consent for and what it cannot do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from railwright.api.kinds import Resources
from railwright.app import pruning
from railwright.app.earlier_ledgers import WithEarlierLedgers
from railwright.app.state import StateFolder
from railwright.compiler import markers
from railwright.configdb.config import entries, lookup, missing
from railwright.fabric.claims import Claim
from railwright.fabric.renaming import SAME_SWITCH
from railwright.fabric.topology import Target, Topology
from railwright.plan import health
from railwright.plan.batching import Batches
from railwright.plan.compiled import Goal
from railwright.plan.model import Observed, Ready, Refused, Verdict
from railwright.plan.planner import Planner
from railwright.plan.recabling import contradicted
from railwright.plan.rehearsal import Rehearsal, Stage
from railwright.rollout.incumbency import SameSwitch, former_name
from railwright.rollout.ledger import Ledgers
from railwright.rollout.shelf import Shelf

MANAGED_ELSEWHERE = "ManagedElsewhere"
"""The one refusal that --take-over lifts."""
PARTIAL_LEDGER = "PartialLedger"
"""The one that --ledgers-lost lifts."""
_AS_ASKED = (health.AUDITING, health.PROFILES_KEPT, *health.LEFT_OPEN, "Draining", "Observing")
"""States that the resources call for, or that last until consent, and that are worth a note."""


@dataclass(frozen=True)
class Problem:
    subject: str
    reason: str
    message: str

    @classmethod
    def of(cls, subject: str, verdict: Verdict) -> "Problem":
        return cls(subject, verdict.reason, verdict.message)

    def __str__(self) -> str:
        return f"{self.subject}: {self.reason}: {self.message}"


@dataclass(frozen=True)
class FabricPlan:
    topology: Topology
    claims: Mapping[str, Claim]
    found: Mapping[Target, Observed]
    shelf: Shelf
    rehearsal: Rehearsal
    refusals: list[Problem]
    """What would have a switch refuse its Sets, or leave a way back half taken."""
    losses: list[pruning.Loss]

    @property
    def stages(self) -> list[Stage]:
        return self.rehearsal.stages

    @property
    def goal(self) -> Goal:
        return self.rehearsal.outcome.goal

    @property
    def operated(self) -> list[Target]:
        """Switches that an operator manages."""
        return [
            target
            for target, seen in self.found.items()
            if lookup(seen.config, markers.OPERATOR) and not self.goal.passes_over(target.switch)
        ]

    @property
    def rules(self) -> dict[str, tuple[int, int]]:
        """For each leaf, the rules that it will hold and its budget."""
        budget, topology = self.rehearsal.outcome.grants.budget, self.topology
        leaves = (name for name, _ in self.found if topology.host_ports(name))
        return {} if self.goal.hand_back else {n: (budget.needed(n), budget.of(n)) for n in leaves}

    @property
    def cautions(self) -> list[Problem]:
        """What no later Set could take back."""
        is_back = self.goal != Goal()
        reason, lead = ("StaysInAsic", "") if is_back else ("NoUndo", "no Set could undo this, as ")
        lasting = self.rehearsal.lasting.items()
        return [Problem(f"Switch {target}", reason, lead + why) for target, why in lasting]

    def approval(self) -> str:
        """The hash that an operator would offer for these switches as they are, if it would."""
        status = self.topology.fabric.status.rollout
        planner = Planner(self.topology, operator=True, goal=self.goal)
        planner.staging.paused = status.paused
        for target, seen in self.found.items():
            planner.observe(target, seen)
        proposal = Batches(planner).proposal(status.spent)
        return proposal.hash if proposal else ""


async def plan_fabric(
    topology: Topology,
    claims: Mapping[str, Claim],
    found: Mapping[Target, Observed],
    state: StateFolder,
    shelf: Shelf,
    goal: Goal,
    *,
    resources: Resources | None = None,
    may_be_swept: bool = False,
) -> FabricPlan:
    """`resources` are those that the claims came from.

    `may_be_swept` says that a switch which was handed back may have lost its ledger since.
    """
    shelf = WithEarlierLedgers(shelf, state) if goal.hand_back else shelf
    ledgers, known, formers, refusals = Ledgers(shelf), {}, {}, []
    for target, seen in found.items():
        name = target.switch
        try:
            formers[name] = await former_name(topology, name, seen.config, ledgers, operator=False)
        except SameSwitch as error:
            formers[name] = error.former
            reason = MANAGED_ELSEWHERE if error.former and not goal.hand_back else SAME_SWITCH
            if not goal.passes_over(name):
                refusals.append(Problem(f"Switch {name}", reason, str(error)))
        ledger, memory = await ledgers.load(name, formers[name])
        in_flight = state.was_interrupted(target.switch)
        known[target] = replace(seen, ledger=ledger, memory=memory, in_flight=in_flight)
    rehearsal = Rehearsal(topology, claims, known, goal)
    refusals += _refusals(rehearsal)
    for switch, verdict in () if goal.hand_back else contradicted(known, rehearsal.outcome.grants):
        refusals.append(Problem.of(f"Switch {switch}", verdict))
    for switch in sorted(goal.hand_back):
        config = found[Target(switch)].config
        has_our_base = not may_be_swept and any(key.ours for key, _ in entries(config))
        was_written = has_our_base or markers.tokens(config)
        names = filter(None, (switch, formers[switch]))
        if was_written and not any([await ledgers.has(name) for name in names]):
            problem = f"there is no {shelf.place(switch, 'ledger')}, so its originals are unknown"
            otherwise = "run apply to start afresh" if markers.tokens(config) else "leave it out"
            remedy = f"use the --state or cluster that wrote to it, or {otherwise}"
            refusals.append(Problem(f"Switch {switch}", "NoLedger", f"{problem}; {remedy}"))
        elif markers.tokens(config) and known[Target(switch)].memory.partial:
            place = state.place(switch, "ledger")
            problem = f"an operator took it over from apply, whose ledger is not at {place}"
            remedy = "give the --state that apply had, or --ledgers-lost to leave what it changed"
            refusals.append(Problem(f"Switch {switch}", PARTIAL_LEDGER, f"{problem}; {remedy}"))
    losses = pruning.losses(resources or Resources(), known, rehearsal)
    return FabricPlan(topology, claims, known, shelf, rehearsal, refusals, losses)


def _refusals(rehearsal: Rehearsal) -> Iterator[Problem]:
    planner = rehearsal.outcome
    for target in sorted({change.target for stage in rehearsal.stages for change in stage.changes}):
        if verdict := health.invalid_entries(planner.outlook(target)):
            yield Problem.of(f"Switch {target}", verdict)
    if planner.goal != Goal():
        yield from (p for p in problems(planner) if p.reason in ("BaseHeld", "NeedsReload"))


def _verdicts(planner: Planner) -> Iterator[tuple[str, Verdict]]:
    for target in planner.topology.targets:
        if not planner.goal.passes_over(target.switch):
            verdict = planner.switch_status(target)
            if verdict.reason != "Maintenance":
                yield f"Switch {target}", verdict
    for key in () if planner.goal.hand_back else planner.grants.claims:
        yield f"FabricIntent {key}", planner.status(key)


def problems(planner: Planner) -> list[Problem]:
    """What is still wrong."""
    found = [
        Problem.of(subject, verdict)
        for subject, verdict in _verdicts(planner)
        if not isinstance(verdict, Ready) and verdict.reason not in _AS_ASKED
    ]
    if paused := planner.staging.paused:
        rollout = planner.staging.rollout
        undo = f", or take it back with `apply --undo {rollout}`" if rollout else ""
        message = f"{paused}; mend that and apply again{undo}"
        found = [problem for problem in found if problem.reason != "RolloutPaused"]
        found.append(Problem(f"Fabric {planner.topology.fabric.name}", "RolloutPaused", message))
    return found


def _is_not_undone(planner: Planner, switch: str) -> bool:
    undo, outlook = planner.goal.undo, planner.outlook(Target(switch))
    config, is_held = outlook.view.config, outlook.in_maintenance or outlook.mode != "Enforce"
    return bool(undo and is_held and missing(config, undo.inverse(switch, config)))


def notes(planner: Planner) -> list[Problem]:
    """What is worth knowing, such as what jobs do not get of their profiles."""
    found = [Problem.of(subject, v) for subject, v in _verdicts(planner) if v.reason in _AS_ASKED]
    for name, view in planner.views.items():
        if _is_not_undone(planner, name):
            message = "it keeps what the rollout wrote, since its state or mode allows no change"
            found.append(Problem(f"Switch {name}", "NotUndone", message))
        if isinstance(cabled := planner.cabling_status(Target(name)), Refused):
            found.append(Problem.of(f"Switch {name}", cabled))
        declared = planner.topology.switches[name].spec.sonic_version
        if view.facts.branch not in ("", declared) and not view.facts.is_too_old:
            release = view.facts.release(declared)
            message = f"it runs {view.facts.version}, so the limits of {release} apply"
            found.append(Problem(f"Switch {name}", "OtherVersion", message))
    for key in () if planner.goal.hand_back else planner.grants.claims:
        verdict = planner.tuning_status(key)
        if isinstance(verdict, Refused) and verdict.reason not in ("NoProfile", "TuningDisabled"):
            found.append(Problem.of(f"FabricIntent {key}", verdict))
    return found
