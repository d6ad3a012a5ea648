"""Finds the stages of a change by running the Planner against switches in memory."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest

from railwright.api.faults import UserError, listed
from railwright.compiler import markers
from railwright.configdb.config import edited
from railwright.configdb.facts import Interfaces
from railwright.fabric.claims import Claim
from railwright.fabric.topology import Target, Topology
from railwright.plan import clearance, originals, steps
from railwright.plan.batching import Batches
from railwright.plan.compiled import Goal
from railwright.plan.model import INACTIVE, Change, Observed
from railwright.plan.planner import Planner
from railwright.plan.stages import STAGED, STAGES

_MOST_REPEATS = 5


@dataclass(frozen=True)
class Stage:
    """Changes that may be sent in any order, once the stages before have been read back."""

    name: str
    disruptive: bool
    changes: list[Change]
    batch: int | None = None
    """The base rollout's batch, counted from 1. A health check follows each."""

    @property
    def has_caution(self) -> bool:
        return any(change.caution for change in self.changes)


class Rehearsal:
    """Shows what writing would do, with consent to disruption. Observe is taken as Enforce.

    Who manages a switch makes no difference to that, so an operator's marker is overlooked.
    """

    def __init__(
        self,
        topology: Topology,
        claims: Mapping[str, Claim],
        found: Mapping[Target, Observed],
        goal: Goal,
    ) -> None:
        spec = topology.fabric.spec
        mode = "Enforce" if spec.mode == "Observe" else spec.mode
        writing = topology.with_spec(spec.model_copy(update={"mode": mode, "suspend": False}))
        self.outcome = planner = Planner(writing, allow_disruption=True, goal=goal)
        """The Planner at the end, to ask what could not be done."""
        self.stages: list[Stage] = []
        self.interrupted_jobs: set[str] = set()
        self.lasting: dict[Target, str] = {}
        """What no Set could undo on each switch, or on the way back, what outlasts this one."""
        self._sent: Counter[tuple[Target, str]] = Counter()
        self._switches = {
            target: replace(seen, config=edited(seen.config, {markers.OPERATOR: None}))
            for target, seen in found.items()
        }
        for target, seen in self._switches.items():
            planner.observe(target, self._programmed(seen))
        planner.claim_all(claims)
        self._run(set(found), None)
        batches, number = Batches(planner), 0
        while batch := batches.choose():
            number, dirty = number + 1, batches.open(batch)
            for name in batch:
                self._weigh(Target(name))
            self._run(dirty, number)
            self._run(batches.close(), None)

    def _count(self, change: Change) -> None:
        """Two concerns that undid each other would otherwise be planned for ever."""
        self._sent[key := (change.target, repr(change.edits))] += 1
        if self._sent[key] > _MOST_REPEATS:
            problem = f"its {change.stage} stage writes {listed(change.edits, 1)} again and again"
            raise UserError(f"The plan for {change.target} does not settle: {problem}")

    def _weigh(self, target: Target) -> None:
        outlook = self.outcome.outlook(target)
        for section in clearance.due(outlook):
            for port in clearance.exposed_by(outlook, section):
                self.interrupted_jobs |= outlook.grants.claimants[port]
            if why := section.lasting:
                self.lasting[target] = why

    def _run(self, dirty: set[Target], batch: int | None) -> None:
        planner, pending = self.outcome, dict[Target, Change]()
        while True:
            for target in dirty:
                pending.pop(target, None)
                if planner.topology.is_writable(target.switch) and (change := planner.peek(target)):
                    pending[target] = change
            if not pending:
                return
            first = min(map(_rank, pending.values()))
            due = sorted(target for target, change in pending.items() if _rank(change) == first)
            changes = [change for target in due if (change := planner.begin(target))]
            name, disruptive = changes[0].stage, changes[0].disruptive
            runs = [[c, *steps.later_bindings(planner.outlook(c.target), c)] for c in changes]
            for together in zip_longest(*runs):
                sets = [*filter(None, together)]
                self.stages.append(Stage(name, disruptive, sets, batch if name in STAGED else None))
            dirty = set()
            for first_change, *later in runs:
                self._count(first_change)
                dirty |= self._land([first_change])
                dirty |= self._land(later) if later else set()

    def _land(self, changes: list[Change]) -> set[Target]:
        last = changes[-1]
        view, before = self.outcome.views[last.target.switch], self._switches[last.target]
        ledger, fields = view.ledger, view.memory.fields
        for change in changes:
            ledger, fields = originals.with_change(ledger, fields, change)
        after = replace(
            before,
            config=edited(last.before, last.edits),
            ledger=ledger,
            memory=replace(before.memory, fields=fields),
            in_flight=False,
            health=None,
        )
        self._switches[last.target] = self._programmed(after)
        return self.outcome.observe(last.target, self._switches[last.target])

    def _programmed(self, observed: Observed) -> Observed:
        """A neighbour entry does not go with its address, unless it is cleared."""
        at_rest = Observed.at_rest(observed.config).active
        refused = {name: INACTIVE for name in at_rest if observed.active.get(name) == INACTIVE}
        interfaces = Interfaces.at_rest(observed.config)
        if observed.interfaces and not self.outcome.topology.fabric.spec.isolation.clear_neighbours:
            interfaces = replace(interfaces, neighbours=observed.interfaces.neighbours)
        return replace(observed, active={**at_rest, **refused}, interfaces=interfaces)


def _rank(change: Change) -> tuple[bool, int]:
    return change.disruptive, STAGES.index(change.stage)
