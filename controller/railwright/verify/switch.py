"""Every check of isolation on one switch. Together, the switches' results are the fabric's."""

from itertools import chain
from typing import NamedTuple

from railwright.verify.copies import check_copies
from railwright.verify.coverage import check_coverage
from railwright.verify.findings import Caveat, Finding, grouped
from railwright.verify.interfaces import check_interfaces
from railwright.verify.isolation import check_isolation
from railwright.verify.logins import check_logins
from railwright.verify.next_hops import check_next_hops
from railwright.verify.peers import check_peers
from railwright.verify.route_policy import check_route_policy
from railwright.verify.static_routes import check_static_routes
from railwright.verify.subject import Subject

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
