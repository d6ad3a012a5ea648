"""Runs every check, and nests each finding under the one that caused it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal

from railwright.diagnose.balance import check_balance
from railwright.diagnose.classes import check_classes
from railwright.diagnose.drops import check_drops
from railwright.diagnose.evidence import DiagnosedJob, Evidence, PathView
from railwright.diagnose.findings import Cause, Finding, Note
from railwright.diagnose.gaps import gaps_in
from railwright.diagnose.hops import Hop, JobRequest, hops_of, request_of
from railwright.diagnose.isolation import check_gate, check_isolation
from railwright.diagnose.links import check_links
from railwright.diagnose.neighbours import check_neighbours
from railwright.diagnose.pauses import PauseTrace, check_pauses
from railwright.diagnose.stragglers import check_stragglers
from railwright.diagnose.tuning import check_tuning
from railwright.diagnose.vrfs import check_vrfs

_CHECKS: tuple[Callable[[PathView], Iterator[Finding | Note]], ...] = (
    check_gate,
    check_vrfs,
    check_isolation,
    check_links,
    check_pauses,
    check_classes,
    check_drops,
    check_neighbours,
    check_balance,
    check_stragglers,
    check_tuning,
)


class _Scope(Enum):
    """How far from a cause its consequence can be."""

    PORT = auto()
    SWITCH = auto()
    FABRIC = auto()


# A neighbour takes whatever a slowed job leaves of a shared link.
_SLOWED = {Cause.NOISY_NEIGHBOUR: _Scope.FABRIC, Cause.LAGGING_NIC: _Scope.SWITCH}
_UNEQUAL = _SLOWED | dict.fromkeys((Cause.UNEVEN_UPLINKS, Cause.LAGGING_NIC), _Scope.FABRIC)
_SHUT_OUT = _UNEQUAL | {Cause.ISOLATION_DROPS: _Scope.FABRIC}
_STOPPED = _UNEQUAL | {Cause.WATCHDOG_DROPS: _Scope.PORT}
# Other switches also route around a lost link, so its effects can appear anywhere.
_REROUTED = _UNEQUAL | {Cause.CONGESTION: _Scope.FABRIC}
_UNPROTECTED = _SLOWED | dict.fromkeys((Cause.HEADROOM_DROPS, Cause.QUEUE_DROPS), _Scope.SWITCH)
_EXPLAINS = {
    Cause.HELD_AT_GATE: _SHUT_OUT | {Cause.WRONG_VRF: _Scope.FABRIC},
    Cause.WRONG_VRF: _SHUT_OUT,
    Cause.ISOLATION_DROPS: _UNEQUAL,
    Cause.HOST_LINK_DOWN: _UNEQUAL,
    Cause.PAUSE_STORM: _STOPPED,
    Cause.PAUSE_DEADLOCK: _STOPPED,
    Cause.SWITCH_CUT_OFF: _REROUTED,
    Cause.UPLINK_DOWN: _REROUTED,
    Cause.UPLINK_UNROUTED: _REROUTED,
    Cause.SWITCH_MISCLASSIFIES: _UNPROTECTED,
    Cause.HOST_MISMARKS: _SLOWED,
    Cause.LINK_ERRORS: _SLOWED,
    Cause.HEADROOM_DROPS: _SLOWED,
    Cause.WATCHDOG_DROPS: _UNEQUAL,
    Cause.QUEUE_DROPS: _SLOWED,
    Cause.STRAGGLER: _SLOWED,
    Cause.UNEVEN_UPLINKS: _SLOWED | {Cause.CONGESTION: _Scope.SWITCH},
    Cause.NOISY_NEIGHBOUR: dict.fromkeys((Cause.LAGGING_NIC, Cause.CONGESTION), _Scope.SWITCH),
}


@dataclass(frozen=True)
class Diagnosis:
    asked: JobRequest
    hops: list[Hop]
    findings: list[Finding]
    """The root causes, most serious first."""
    notes: list[str]
    gaps: list[str]

    @property
    def verdict(self) -> Literal["Faulty", "Inconclusive", "Healthy"]:
        return "Faulty" if self.findings else "Inconclusive" if self.gaps else "Healthy"


def diagnose(job: DiagnosedJob, evidence: Evidence) -> Diagnosis:
    view = PathView(job, evidence)
    results = [result for check in _CHECKS for result in check(view)]
    findings = [result for result in results if isinstance(result, Finding)]
    notes = [result.text for result in results if isinstance(result, Note)]
    return Diagnosis(request_of(job), hops_of(view), _roots(findings), notes, gaps_in(view))


def switches_to_read_next(job: DiagnosedJob, evidence: Evidence) -> list[str]:
    """Returns the switches that send pauses towards the job and have not yet been tried."""
    tried = evidence.readings.keys() | evidence.failures.keys()
    return [name for name in PauseTrace(PathView(job, evidence)).unread if name not in tried]


def _roots(findings: list[Finding]) -> list[Finding]:
    roots: list[tuple[Finding, dict[_Scope, set[object]], list[Finding]]] = []
    for finding in sorted(findings, key=lambda finding: [*Cause].index(finding.cause)):
        places = _places(finding)
        for root, reached, consequences in roots:
            scope = _EXPLAINS.get(root.cause, {}).get(finding.cause)
            if scope and not places[scope].isdisjoint(reached[scope]):
                consequences += (replace(finding, consequences=()), *finding.consequences)
                break
        else:
            roots.append((finding, places, [*finding.consequences]))
    return [replace(root, consequences=tuple(consequences)) for root, _, consequences in roots]


def _places(finding: Finding) -> dict[_Scope, set[object]]:
    ports = [port for each in (finding, *finding.consequences) for port in each.ports]
    switches: set[object] = {port.switch for port in ports}
    return {_Scope.PORT: {*ports}, _Scope.SWITCH: switches, _Scope.FABRIC: {None}}
