"""Reads what the other planes' leaders have written in an intent's status, for the fabric's leader.

A pod is released only if every plane in which it has a port lists it as startable. The report must
be for this generation of the intent, and from the plane's present leader under the present layout.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, cast

from railwright.api.intent import FabricIntent, Member
from railwright.api.planes import IntentPlaneStatus, PlaneCondition, PlaneCounters
from railwright.api.port_ranges import numbers_in
from railwright.api.reasons import Reason
from railwright.counters.counts import Counts
from railwright.counters.totals import JobTotals
from railwright.operator.reconcilers.member_conditions import ports_of
from railwright.operator.shards.fabric_reports import by_plane
from railwright.operator.shards.shard import Shard
from railwright.planner.model import Condition, Ready, Refused, Waiting, worst
from railwright.topology.claims import Claim, held_ports
from railwright.topology.topology import Topology

_KINDS: dict[str, type[Condition]] = {"Ready": Ready, "Reconciling": Waiting, "Stalled": Refused}
_LONGEST_MESSAGE = 500


def as_reported(condition: Condition) -> PlaneCondition:
    """Tenants read the report, so it gets the message that is meant for them."""
    state = next(state for state, kind in _KINDS.items() if isinstance(condition, kind))
    message = condition.as_told_to_tenant.message[:_LONGEST_MESSAGE]
    fields = {"state": state, "reason": str(condition.reason), "message": message}
    return PlaneCondition.model_validate(fields)


def from_report(reported: PlaneCondition) -> Condition:
    return _KINDS[reported.state](cast(Reason, reported.reason), reported.message)


def as_counters(totals: JobTotals) -> PlaneCounters:
    fields = PlaneCounters.model_fields.items()
    values = {field.alias: getattr(totals, name) for name, field in fields}
    return PlaneCounters.model_validate(values | {"counts": [*totals.counts]})


def from_counters(counters: PlaneCounters) -> JobTotals:
    fields: dict[str, Any] = vars(counters) | {
        "counts": Counts(*counters.counts[: len(Counts._fields)])
    }
    return JobTotals(tenant="", permitted_packets=None, **fields)


def in_all_planes(conditions: dict[int, Condition]) -> Condition:
    """Returns the worst of the planes' conditions or, if all are Ready, one with each message."""
    first = conditions[min(conditions)]
    if unmet := [c for _, c in sorted(conditions.items()) if not isinstance(c, Ready)]:
        return worst(unmet, first)
    if len(conditions) == 1:
        return first
    reason = next((c.reason for c in conditions.values() if c.reason != Reason.ISOLATED), None)
    told = ((plane, c.as_told_to_tenant.message) for plane, c in sorted(conditions.items()))
    return Ready(reason or first.reason, by_plane(told))


class _Positions(NamedTuple):
    """One plane's report, by position in the intent's members."""

    startable: set[int]
    held: dict[int, Condition]
    exposed: set[int]


def positions_in(report: IntentPlaneStatus) -> _Positions:
    found = _Positions({*numbers_in(report.startable)}, {}, set())
    for group in report.held:
        members = [*numbers_in(group.members)]
        found.held.update(dict.fromkeys(members, from_report(group.why)))
        found.exposed.update(members if group.exposed else ())
    return found


class IntentReports:
    """The reports in one version of an intent."""

    def __init__(self, intent: FabricIntent, shard: Shard, whole: Topology) -> None:
        self.intent, self.whole = intent, whole
        self._shard, self._others = shard, shard.other_planes(whole)
        self.by_plane = {r.plane: r for r in intent.status.planes if r.plane in self._others}

    @cached_property
    def _current(self) -> dict[int, _Positions]:
        generation, reports = self.intent.metadata.generation, self.by_plane.values()
        return {r.plane: positions_in(r) for r in reports if r.observed_generation == generation}

    @cached_property
    def _members(self) -> dict[str, tuple[int, Member]]:
        return {member.node: (n, member) for n, member in enumerate(self.intent.spec.members)}

    @property
    def are_current(self) -> bool:
        return self._current.keys() == self.by_plane.keys()

    def hold_on(self, node: str, uid: str = "") -> Condition | None:
        """Returns why another plane does not let a pod or a Slurm job start, if one does not."""
        if not self._others:
            return None
        position, member = self._members.get(node, (0, None))
        if not member or (uid and uid not in member.pods):
            return Waiting(Reason.GATHERING, "waiting for its job's other pods")
        switches = self.whole.switches
        planes = {switches[port.switch].spec.plane for port in ports_of(member, self.whole)}
        for plane in sorted(planes.intersection(self._others)):
            found = self._current.get(plane)
            if not found or not (agreement := self._shard.agreement_of(plane)):
                return self._unreported(plane)
            if position not in found.startable or self.by_plane[plane].agreement != agreement:
                return found.held.get(position) or self._unreported(plane)
        return None

    @cached_property
    def exposures(self) -> dict[str, Condition]:
        """Why each member that is exposed in another plane is exposed, by node."""
        members, reports = self.intent.spec.members, self._current.values()
        return {members[n].node: r.held[n] for r in reports for n in r.exposed if n < len(members)}

    def conditions(self, claim: Claim | None, *, is_starting: bool) -> dict[int, Condition]:
        """Returns the `Ready` condition of each other plane that has, or had, a port of a claim."""
        found: dict[int, Condition] = {}
        for plane in self._planes_of(claim):
            report = self.by_plane.get(plane)
            if (
                report
                and report.ready
                and (plane in self._current or self._stands(claim, is_starting))
            ):
                found[plane] = from_report(report.ready)
            elif claim:
                found[plane] = self._unreported(plane)
            else:
                found[plane] = Waiting(
                    Reason.REVOKING, f"plane {plane} has yet to revoke its ports"
                )
        return found

    def tuned(self, claim: Claim) -> Iterator[tuple[int, Condition]]:
        for plane in self._planes_of(claim):
            report = self.by_plane.get(plane)
            pending = Waiting(Reason.PROGRESSING, f"plane {plane} is tuned after its permits")
            yield plane, from_report(report.tuned) if report and report.tuned else pending

    def _planes_of(self, claim: Claim | None) -> list[int]:
        if not self._others:
            return []
        switches, holdings = self.whole.switches, self.intent.status.holdings
        leaves = claim.leaves if claim else (holding.switch for holding in holdings)
        planes = {switches[leaf].spec.plane for leaf in leaves if leaf in switches}
        return sorted(planes.intersection(self._others))

    def _stands(self, claim: Claim | None, is_starting: bool) -> bool:
        """Whether an earlier generation's report will do: a job that only shrinks stays Ready."""
        is_job = self.intent.follows_a_scheduler and not self.intent.spec.standing
        return bool(claim and is_job and not is_starting and claim.ports <= held_ports(self.intent))

    def _unreported(self, plane: int) -> Condition:
        if plane in self._shard.unled_planes(self.whole):
            return Waiting(Reason.NO_LEADER, f"no replica leads plane {plane}")
        return Waiting(Reason.PROGRAMMING, f"plane {plane} has yet to confirm its rules")


class OtherPlanes:
    """Keeps each intent's reports parsed, since the start gate asks once for each pod."""

    def __init__(self, shard: Shard) -> None:
        self._shard = shard
        self._parsed: dict[str, IntentReports] = {}

    def of(self, intent: FabricIntent, whole: Topology) -> IntentReports:
        last = self._parsed.get(key := intent.ref.key)
        if not (last and last.intent is intent and last.whole is whole):
            last = self._parsed[key] = IntentReports(intent, self._shard, whole)
        return last

    def forget(self, key: str) -> None:
        self._parsed.pop(key, None)
