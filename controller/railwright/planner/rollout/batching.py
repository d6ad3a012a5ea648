"""Decides a rollout's steps: what needs approval, which switches go next, and when a batch ends."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from railwright.api.fabric import Fabric
from railwright.api.switch import Port
from railwright.common.grouping import group_by
from railwright.common.text import counted, listed
from railwright.compiler.device import METADATA, keeps_frr_files
from railwright.configdb.config import Config, Edits, lookup, natural
from railwright.configdb.facts import Health
from railwright.configdb.interfaces import ports_under
from railwright.configdb.limits import is_up
from railwright.planner.approval import Approval, Risk
from railwright.planner.context import SwitchContext
from railwright.planner.planner import Planner
from railwright.planner.rollout import clearance, macsec
from railwright.planner.rollout.state import Batch
from railwright.planner.stages import RESTORE, STAGED
from railwright.planner.static.compiled import Goal
from railwright.planner.static.feature_changes import FeatureChange
from railwright.planner.status import health
from railwright.planner.switches.paths import peers_of
from railwright.topology.memo import Memo
from railwright.topology.redundancy import TIERS

_Edits = list[tuple[tuple[str, str], bool, Edits]]


@dataclass(frozen=True)
class Proposal:
    """Every change to static configuration that currently needs approval, and its plan hash."""

    hash: str
    features: dict[tuple[str, str], FeatureChange]
    risks: frozenset[Risk]

    def __str__(self) -> str:
        names = dict.fromkeys(name for _, name in self.features)
        switches = counted(len({switch for switch, _ in self.features}), "switch")
        return f"{listed(names)} on {switches}" if names else "ending the pause"


class Batches:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self.rollout_state = planner.rollout_state
        self._proven: set[tuple[str, bool]] = set()
        """The kinds of change (feature, and whether disruptive) that have passed on a canary."""
        self._being_tried: dict[str, set[tuple[str, bool]]] = {}
        self._scope: set[tuple[str, str]] = set()
        """The switches that this rollout has yet to finish, each with a digest of its target."""
        self._hashes = Memo()

    def _behind(self) -> Iterator[SwitchContext]:
        return (self._planner.context(name) for name in sorted(self._planner.configs.behind))

    def _members(self) -> Iterator[SwitchContext]:
        return (self._planner.context(name) for name in self.rollout_state.batch)

    def _candidates(self) -> list[tuple[SwitchContext, list[FeatureChange]]]:
        """Returns the switches that could go now with their features, the lowest risk first."""
        return sorted(self._cleared(self._approved()), key=lambda pair: _risk_order(pair[0]))

    def _approved(self) -> Iterator[SwitchContext]:
        return map(self._planner.context, sorted(self._planner.backlog.approved()))

    @staticmethod
    def _cleared(
        contexts: Iterable[SwitchContext],
    ) -> Iterator[tuple[SwitchContext, list[FeatureChange]]]:
        writable = filter(_can_be_written, contexts)
        return ((c, features) for c in writable if (features := clearance.cleared(c)))

    @property
    def is_new_rollout(self) -> bool:
        """Whether a switch that could go now has a target outside the current rollout."""
        outside = (c for c in self._approved() if not self._targets_of([c]) <= self._scope)
        return any(self._cleared(outside))

    def _targets_of(self, contexts: Iterable[SwitchContext]) -> set[tuple[str, str]]:
        undo = self._planner.goal.undo
        return {(c.switch, undo.rollout if undo else c.compiled.inputs) for c in contexts}

    def _risks(self) -> frozenset[Risk]:
        return Approval.from_rollout(self._planner.topology.fabric.spec.rollout).risks

    def proposal(self, used: str) -> Proposal | None:
        """Returns what awaits approval, if anything. Ending a pause needs it, even with no edits.

        The hash depends on the last one that was `used`, so that no approval works twice.
        """
        features, state = self._proposed(), self.rollout_state
        if not state.paused and all(state.covers(switch, f) for (switch, _), f in features.items()):
            return None
        topology = self._planner.topology
        if len(topology.whole.planes) > 1:
            plan = plan_hash(topology.fabric, used, self.digests())
        else:
            plan = self._hashes.get("plan", _hash_of_edits, topology.fabric, used, _edits(features))
        return Proposal(plan, features, self._risks())

    def digests(self) -> list[str]:
        """Digests each plane's changes that need approval, even those that already have it.

        A plan's hash is made from these, so that it is the same when the planes are sharded.
        """
        switches = self._planner.topology.switches
        by_plane = group_by(_edits(self._proposed()), lambda edit: switches[edit[0][0]].spec.plane)
        return [self._hashes.get(plane, _digest_of, by_plane[plane]) for plane in sorted(by_plane)]

    def _proposed(self) -> dict[tuple[str, str], FeatureChange]:
        proposed = self._planner.backlog.proposed(self._planner.views)
        return {(name, f.name): f for name in sorted(proposed) for f in proposed[name]}

    def approve(self, proposal: Proposal) -> None:
        if proposal.risks != self._risks():
            return  # `interruptJobs` changed while the approval was being recorded.
        edits = {key: feature.edits for key, feature in proposal.features.items()}
        self.rollout_state.approve(Approval(proposal.risks, proposal.hash), edits)

    def choose(self) -> Batch:
        """Chooses the next batch. A kind of change that is not proven goes to a canary first."""
        planner, policy = self._planner, self._planner.topology.fabric.spec.rollout
        candidates = self._candidates()
        if not candidates:
            return {}
        proven = set() if self.is_new_rollout else self._proven
        batch: Batch = {}
        interrupting: set[str] = set()
        canaries, redundancy = 0, planner.topology.redundancy
        cleared = {context.switch: features for context, features in candidates}

        def may_interrupt(name: str, mate: str = "") -> bool:
            context, others = planner.context(name), interrupting | {mate}
            return (
                name not in batch
                and len(interrupting) < policy.max_unavailable
                and not redundancy.are_linked(name, interrupting)
                and not any(clearance.partner_down(context, f, others) for f in cleared[name])
            )

        for context, whole in candidates:
            name = context.switch
            if len(batch) >= policy.batch_size:
                break
            if name in batch:
                continue
            # The two ends of a link whose MACsec changes go together, even past the limits.
            mates = macsec.mates(context, whole, cleared)
            mate = [m for m in mates if may_interrupt(name, m) and may_interrupt(m, name)][:1]
            features = macsec.parts(context, whole, mate)
            interrupts = any(feature.disruptive for feature in features) and may_interrupt(name)
            kinds = _kinds(features, interrupts)
            is_canary = not kinds <= proven
            if kinds and canaries + is_canary <= policy.canary:
                batch |= dict.fromkeys([name, *mate], interrupts)
                interrupting |= {name, *mate} if interrupts else set()
                canaries += is_canary
        return batch

    def open(self, batch: Batch, health_before: Mapping[str, Health] | None = None) -> set[str]:
        """Opens a batch, and returns the switches whose next change may now differ."""
        if self.is_new_rollout:
            self._proven, self._scope = set(), self._targets_of(self._behind())
        contexts = {name: self._planner.context(name) for name in batch}
        reserved, interrupted = set(), [name for name, interrupts in batch.items() if interrupts]
        for name, context in contexts.items():
            features = macsec.parts(context, clearance.cleared(context), interrupted)
            self._being_tried[name] = _kinds(features, batch[name])
            for feature in features:
                if batch[name] and not self.rollout_state.interrupts_jobs:
                    reserved |= clearance.exposed_by(context, feature)
        self.rollout_state.open_batch(batch, health_before or {})
        return self._planner.reserve(reserved) | set(batch)

    @property
    def is_written(self) -> bool:
        """Whether the batch has sent and read back every Set that it will send."""
        if self.is_sending:
            return False
        return bool(self.rollout_state.paused) or not any(
            _is_unfinished(c) and not health.why_unwritten(c)
            for c in self._members()
            # A switch that is still busy before its first Set goes in a later batch.
            if c.switch in self.rollout_state.touched or not c.view.is_catching_up
        )

    @property
    def is_sending(self) -> bool:
        return any(c.view.flight and not c.view.read_error for c in self._members())

    def left_halfway(self) -> str:
        """Describes a switch that the batch has begun to change and cannot finish, if any."""
        planner = self._planner
        begun = (c.switch for c in self._members() if _is_unfinished(c))
        stuck = [switch for switch in begun if switch in self.rollout_state.touched]
        return listed((f"{t}: left halfway: {planner.switch_status(t).message}" for t in stuck), 1)

    def unchecked(self) -> list[str]:
        """Returns the switches that need only a health check that an earlier writer left."""
        planner = self._planner
        if planner.goal != Goal() or planner.topology.is_open:
            return []
        return sorted(
            name
            for name, view in planner.views.items()
            if view.unchecked
            and planner.topology.is_writable(name)
            and planner.topology.switches[name].spec.state == "Active"
            and not clearance.cleared(planner.context(name))
        )

    def lost(self, switch: str, now: Health) -> list[str]:
        """Returns the links and sessions that went down in the batch and are still configured."""
        view = self._planner.views[switch]
        config, before = view.config, view.unchecked or Health()
        peers = peers_of(config)
        # If FRR has its own files, CONFIG_DB need not list a peer, and no Set has removed one.
        is_in_files = keeps_frr_files(lookup(config, METADATA) or {})
        links = (link for link in before.links - now.links if _should_be_up(config, link))
        sessions = (p for p in before.sessions - now.sessions if is_in_files or p.lower() in peers)
        return [*sorted(links, key=natural), *(f"BGP to {peer}" for peer in sorted(sessions))]

    def unseen(self, switches: Iterable[str]) -> list[str]:
        """Returns the BGP sessions whose state the health check could not read."""
        views = self._planner.views
        present = (switch for switch in switches if switch in views)
        return [f"{name} to {peer}" for name in present for peer in sorted(views[name].unseen)]

    def close(self, failure: str = "") -> set[str]:
        """Ends the batch, pausing on a failure. Returns switches whose next change may differ."""
        if failure:
            self.rollout_state.pause(failure)
        for name in self.rollout_state.touched.keys() & self._being_tried.keys():
            self._proven |= self._being_tried[name]
        self._being_tried, members = {}, self.rollout_state.close_batch()
        for name in members:
            for stage in STAGED:
                self._planner.views[name].forget_failure(stage)  # The pause reports the cause.
        # A target outside the scope is another change, and gets a canary of its own.
        self._scope &= set() if self.rollout_state.paused else self._targets_of(self._behind())
        return self._planner.reserve(set()) | set(members)


def plan_hash(fabric: Fabric, used: str, changes: Sequence[object]) -> str:
    content = [fabric.metadata.uid, used, fabric.spec.rollout.interrupt_jobs, changes]
    return f"plan-{_digest(content)[:12]}"


def _edits(features: dict[tuple[str, str], FeatureChange]) -> _Edits:
    return [(key, feature.direct, feature.edits) for key, feature in features.items()]


def _in_order(edits: _Edits) -> list[object]:
    return [(key, is_direct, sorted(own.items())) for key, is_direct, own in edits]


def _hash_of_edits(fabric: Fabric, used: str, edits: _Edits) -> str:
    return plan_hash(fabric, used, _in_order(edits))


def _digest_of(edits: _Edits) -> str:
    return _digest(_in_order(edits))


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _should_be_up(config: Config, link: str) -> bool:
    if channel := config.get("PORTCHANNEL", {}).get(link):
        members = ports_under(config).get(link, ())
        return channel.get("admin_status") == "up" and any(is_up(config, p) for p in members)
    return is_up(config, link)


def _links_of(ports: Iterable[Port]) -> set[str]:
    return {name for port in ports for name in (port.name, port.link)}


def health_to_restore(context: SwitchContext) -> Health:
    """Returns what must be up after the batch's Sets so far, and any earlier unchecked ones.

    Hosts reboot at any time, so a host port counts only if the batch took it down.
    """
    name, rollout_state = context.switch, context.rollout_state
    before = rollout_state.health_before.get(name, Health())
    earlier = context.view.unchecked or Health()
    hosts = [context.topology.ports[port] for port in context.topology.host_ports(name)]
    touched = [port for port in hosts if port.name in rollout_state.touched.get(name, ())]
    links = before.links - (_links_of(hosts) - _links_of(touched))
    return Health(links | earlier.links, before.sessions | earlier.sessions)


def _awaits_gcu(context: SwitchContext) -> bool:
    """Whether a Set is due for a new fencing token or to restore ports, and could be applied."""
    view = context.view
    return (view.token is None or bool(view.flapped)) and not context.compiled.is_unpatchable


def _can_be_written(context: SwitchContext) -> bool:
    view = context.view
    can_restore = not context.compiled.is_unpatchable and RESTORE not in view.failures
    is_busy = _awaits_gcu(context) or (view.to_put_back and can_restore) or view.is_catching_up
    return not (is_busy or health.why_unwritten(context))


def _is_unfinished(context: SwitchContext) -> bool:
    """Whether the batch has more to do here, such as a disruptive feature that is half done."""
    name, rollout_state = context.switch, context.rollout_state
    features = macsec.parts(context, context.compiled.features, rollout_state.interrupting)
    pending = {feature.name for feature in features}
    is_halfway = rollout_state.batch[name] and pending & rollout_state.begun.get(name, set())
    return bool(_awaits_gcu(context) or is_halfway or clearance.due(context))


def _kinds(features: list[FeatureChange], interrupts: bool) -> set[tuple[str, bool]]:
    return {(f.name, f.disruptive) for f in features if interrupts or not f.disruptive}


def _risk_order(context: SwitchContext) -> tuple[int, int, list[str | int]]:
    name = context.switch
    return TIERS.index(context.spec.role), len(context.allocator.keys_on[name]), natural(name)
