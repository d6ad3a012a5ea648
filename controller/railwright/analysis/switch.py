"""Every check of isolation on one switch. Together, the switches' results are the fabric's."""

from itertools import chain
from typing import NamedTuple

from railwright.analysis.copies import check_copies
from railwright.analysis.coverage import check_coverage
from railwright.analysis.findings import Caveat, Finding, grouped
from railwright.analysis.interfaces import check_interfaces
from railwright.analysis.isolation import check_isolation
from railwright.analysis.logins import check_logins
from railwright.analysis.next_hops import check_next_hops
from railwright.analysis.peers import check_peers
from railwright.analysis.route_policy import check_route_policy
from railwright.analysis.static_routes import check_static_routes
from railwright.analysis.subject import Subject

_CHECKS = (
    check_isolation,
    check_interfaces,
    check_copies,
    check_static_routes,
    check_peers,
    check_route_policy,
    check_next_hops,
    check_logins,
    check_coverage,
)


class SwitchProof(NamedTuple):
    findings: list[Finding]
    caveats: list[Caveat]


def prove_switch(subject: Subject) -> SwitchProof:
    found = [*chain.from_iterable(check(subject) for check in _CHECKS)]
    findings = grouped(one for one in found if isinstance(one, Finding))
    return SwitchProof(findings, [one for one in found if isinstance(one, Caveat)])
