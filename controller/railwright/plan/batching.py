"""The base rollout's decisions: what needs consent, which switches go next, when they are done."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass

from railwright.api.faults import counted, listed
from railwright.configdb.config import natural
from railwright.configdb.facts import Health
from railwright.configdb.limits import is_up
from railwright.fabric.redundancy import TIERS
from railwright.fabric.topology import Target
from railwright.plan import health
from railwright.plan.planner import Planner
from railwright.plan.sections import Section
from railwright.plan.stages import STAGED
from railwright.plan.staging import Batch
from railwright.plan.steps import Outlook


@dataclass(frozen=True)
class Proposal:
    """All that needs consent at one moment."""

    hash: str
    sections: dict[tuple[str, str], Section]
    interrupts_jobs: bool

    def __str__(self) -> str:
        names = dict.fromkeys(name for _, name in self.sections)
        return (
            f"{listed(names)} on {counted(len({switch for switch, _ in self.sections}), 'switch')}"
        )


class Batches:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self.staging = planner.staging
        self._proven: set[tuple[str, bool]] = set()
        """The kinds of change that a canary has come through."""
        self._on_trial: set[tuple[str, bool]] = set()

    def _behind(self) -> Iterator[Outlook]:
        return (self._planner.outlook(Target(name)) for name in sorted(self._planner.behind))

    def proposal(self, spent: str) -> Proposal | None:
        """Its hash depends on the last one `spent`, so that no approval can be used twice."""
        sections = {
            (outlook.target.switch, section.name): section
            for outlook in self._behind()
            for section in outlook.compiled.sections
            if section.is_possible and outlook.needs_consent(section)
        }
        if all(self.staging.covers(switch, s) for (switch, _), s in sections.items()):
            return None
        fabric = self._planner.topology.fabric
        jobs = fabric.spec.rollout.interrupt_jobs
        shown = [(key, s.direct, sorted(s.edits.items())) for key, s in sections.items()]
        content = json.dumps([fabric.metadata.uid, spent, jobs, shown], sort_keys=True)
        return Proposal(f"plan-{hashlib.sha256(content.encode()).hexdigest()[:12]}", sections, jobs)

    def approve(self, proposal: Proposal) -> None:
        self.staging.approved = {key: section.edits for key, section in proposal.sections.items()}
        self.staging.interrupts_jobs, self.staging.paused = proposal.interrupts_jobs, ""

    def lift_empty_pause(self) -> None:
        """With nothing left to approve, as once the resources are put back, a pause is over."""
        planner = self._planner
        all_read = all(view.was_read and not view.read_error for view in planner.views.values())
        if all_read and not planner.behind and not self.staging.batch and not planner.goal.undo:
            self.staging.paused = ""

    @property
    def is_new_rollout(self) -> bool:
        return not self._proven

    def choose(self) -> Batch:
        """The next batch. A kind of change that no switch has come through goes to the canary."""
        planner, policy = self._planner, self._planner.topology.fabric.spec.rollout
        able = [o for o in self._behind() if o.cleared and _can_be_written(o)]
        if not able:
            return {}
        batch: Batch = {}
        interrupting: set[str] = set()
        canaries, redundancy = 0, planner.topology.redundancy
        for outlook in sorted(able, key=_least_at_stake):
            name = outlook.target.switch
            interrupts = (
                any(section.disruptive for section in outlook.cleared)
                and len(interrupting) < policy.max_unavailable
                and not redundancy.are_linked(name, interrupting)
                and not outlook.partner_down(interrupting)
            )
            kinds = _kinds(outlook, interrupts)
            is_canary = not kinds <= self._proven
            if kinds and len(batch) < policy.batch_size and canaries + is_canary <= policy.canary:
                batch[name], canaries = interrupts, canaries + is_canary
                interrupting |= {name} if interrupts else set()
        return batch

    def open(self, batch: Batch) -> set[Target]:
        """Returns the targets made dirty."""
        outlooks = {name: self._planner.outlook(Target(name)) for name in batch}
        reserved = set()
        for name, outlook in outlooks.items():
            self._on_trial |= _kinds(outlook, batch[name])
            for section in outlook.cleared:
                if batch[name] and not self.staging.interrupts_jobs:
                    reserved |= outlook.exposed_by(section)
        self.staging.batch, self.staging.touched = dict(batch), {}
        return self._planner.reserve(reserved) | set(map(Target, batch))

    @property
    def is_written(self) -> bool:
        """Whether the batch has sent all that it will, and read it back."""
        outlooks = (self._planner.outlook(Target(name)) for name in self.staging.batch)
        return bool(self.staging.paused) or not any(
            o.view.flight or o.view.token is None or o.view.flapped or o.due_sections
            for o in outlooks
        )

    def lost(self, switch: str, before: Health, now: Health) -> list[str]:
        """What worked before the batch, is still configured, and works no more.

        Hosts reboot at any time, so a host port counts only if the batch took it down.
        """
        outlook = self._planner.outlook(Target(switch))
        config, hosts = outlook.view.config, outlook.topology.host_ports(switch)
        untouched = {port.name for port in hosts} - self.staging.touched[switch]
        peers = {name.rpartition("|")[2].lower() for name in config.get("BGP_NEIGHBOR", {})}
        return [
            *sorted(
                (p for p in before.links - now.links - untouched if is_up(config, p)), key=natural
            ),
            *(
                f"BGP to {peer}"
                for peer in sorted(before.sessions - now.sessions)
                if peer.lower() in peers
            ),
        ]

    def close(self, trouble: str = "") -> set[Target]:
        if trouble:
            self.staging.pause(trouble)
        self._proven |= self._on_trial
        self._on_trial, members, self.staging.batch = set(), self.staging.batch, {}
        for name in members:
            for stage in STAGED:
                self._planner.views[name].forgive(stage)  # The pause has the cause.
        goes_on = self.staging.approved or any(outlook.cleared for outlook in self._behind())
        if self.staging.paused or not goes_on:
            self._proven = set()  # The next change is another, and gets a canary of its own.
        return self._planner.reserve(set()) | set(map(Target, members))


def _can_be_written(outlook: Outlook) -> bool:
    view = outlook.view
    return not (health.why_unwritten(outlook) or view.token is None or view.flapped)


def _kinds(outlook: Outlook, interrupts: bool) -> set[tuple[str, bool]]:
    return {(s.name, s.disruptive) for s in outlook.cleared if interrupts or not s.disruptive}


def _least_at_stake(outlook: Outlook) -> tuple[int, int, list[str | int]]:
    name = outlook.target.switch
    tier = TIERS.index(outlook.topology.switches[name].spec.role)
    return tier, len(outlook.grants.claims_on[name]), natural(name)
