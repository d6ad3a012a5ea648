"""Finds the stages of a change by running the Planner against switches in memory."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest

from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.compiler import markers
from railwright.configdb.config import edited
from railwright.configdb.facts import Interfaces
from railwright.isolation.backend import INACTIVE
from railwright.planner import steps
from railwright.planner.model import Change, Observed
from railwright.planner.planner import Planner
from railwright.planner.rollout import clearance
from railwright.planner.rollout.batching import Batches
from railwright.planner.stages import PERMITS, STAGED, STAGES
from railwright.planner.static.compiled import Goal
from railwright.planner.switches import originals
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

_MOST_REPEATS = 5


@dataclass(frozen=True)
class Stage:
    """Changes that may be sent in any order, once the stages before have been read back."""

    name: str
    disruptive: bool
    changes: list[Change]
    batch: int | None = None
    """The rollout's batch, counted from 1. A health check follows each."""

    @property
    def has_caution(self) -> bool:
        return any(change.caution for change in self.changes)


class DryRun:
    """Shows what writing would do, with disruption approved. Observe is taken as Enforce.

    Who manages a switch makes no difference to that, so an operator's marker is ignored.
    """

    def __init__(
        self,
        topology: Topology,
        claims: Mapping[str, Claim],
        found: Mapping[str, Observed],
        goal: Goal,
    ) -> None:
        spec = topology.fabric.spec
        mode = "Enforce" if spec.mode == "Observe" else spec.mode
        writing = topology.with_spec(spec.model_copy(update={"mode": mode, "suspend": False}))
        self.outcome = planner = Planner(writing, allow_disruption=True, goal=goal)
        """The Planner at the end, to ask what could not be done."""
        self.stages: list[Stage] = []
        self.interrupted_jobs: set[str] = set()
        self.lasting: dict[str, str] = {}
        """By switch, why a change cannot be undone. In an undo, why it stays in the ASIC."""
        self._sent: Counter[tuple[str, str]] = Counter()
        self._switches = {
            switch: replace(seen, config=edited(seen.config, {markers.OPERATOR: None}))
            for switch, seen in found.items()
        }
        for switch, seen in self._switches.items():
            planner.observe(switch, self._programmed(seen))
        planner.set_claims(claims)
        self._run(set(found), None)
        batches, number = Batches(planner), 0
        while batch := batches.choose():
            number, dirty = number + 1, batches.open(batch)
            for name in batch:
                self._note_effects(name)
            self._run(dirty, number)
            self._run(batches.close(), None)

    @property
    def changes(self) -> list[Change]:
        return [change for stage in self.stages for change in stage.changes]

    def _count(self, change: Change) -> None:
        """Raises if a Set keeps recurring, as it would if two features undid each other."""
        self._sent[key := (change.switch, repr(change.edits))] += 1
        if self._sent[key] > _MOST_REPEATS:
            problem = f"its {change.stage} stage writes {listed(change.edits, 1)} again and again"
            raise UserError(f"The plan for {change.switch} does not settle: {problem}")

    def _note_effects(self, switch: str) -> None:
        context = self.outcome.context(switch)
        for feature in clearance.due(context):
            for port in clearance.exposed_by(context, feature):
                self.interrupted_jobs |= context.allocator.claimants[port]
            if why := feature.why_irreversible:
                self.lasting[switch] = why

    def _run(self, dirty: set[str], batch: int | None) -> None:
        planner, pending = self.outcome, dict[str, Change]()
        while True:
            for switch in dirty:
                pending.pop(switch, None)
                if planner.topology.is_writable(switch) and (change := planner.next_change(switch)):
                    pending[switch] = change
            if not pending:
                return
            first = min(map(_rank, pending.values()))
            due = sorted(switch for switch, change in pending.items() if _rank(change) == first)
            changes = [change for switch in due if (change := planner.begin(switch))]
            name, disruptive = changes[0].stage, changes[0].disruptive
            runs = [[c, *steps.later_bindings(planner.context(c.switch), c)] for c in changes]
            for together in zip_longest(*runs):
                sets = [*filter(None, together)]
                self.stages.append(Stage(name, disruptive, sets, batch if name in STAGED else None))
            dirty = set()
            for first_change, *later in runs:
                self._count(first_change)
                for name in first_change.interrupts if first_change.stage == PERMITS else ():
                    port = PortId(first_change.switch, name)
                    self.interrupted_jobs |= planner.allocator.claimants[port]
                dirty |= self._apply([first_change])
                dirty |= self._apply(later) if later else set()

    def _apply(self, changes: list[Change]) -> set[str]:
        last = changes[-1]
        view, before = self.outcome.views[last.switch], self._switches[last.switch]
        kept, fields = view.originals, view.saved.fields
        for change in changes:
            kept, fields = originals.with_change(kept, fields, change)
        after = replace(
            before,
            config=edited(last.before, last.edits),
            originals=kept,
            saved=replace(before.saved, fields=fields),
            in_flight=False,
            health=None,
        )
        self._switches[last.switch] = self._programmed(after)
        return self.outcome.observe(last.switch, self._switches[last.switch])

    def _programmed(self, observed: Observed) -> Observed:
        """Returns the read once programmed. An ARP/ND entry stays unless it is cleared."""
        at_rest = Observed.at_rest(observed.config).active
        refused = {name: INACTIVE for name in at_rest if observed.active.get(name) == INACTIVE}
        interfaces = Interfaces.at_rest(observed.config)
        if observed.interfaces and not self.outcome.topology.fabric.spec.isolation.clear_neighbours:
            interfaces = replace(interfaces, neighbours=observed.interfaces.neighbours)
        return replace(observed, active={**at_rest, **refused}, interfaces=interfaces)


def _rank(change: Change) -> tuple[bool, int]:
    return change.disruptive, STAGES.index(change.stage)
