"""Runs every isolation check on one switch. The fabric is isolated if all its switches pass."""

from typing import NamedTuple

from railwright.verify.findings import Caveat, Finding, grouped
from railwright.verify.isolation.attachments import check_attachments
from railwright.verify.isolation.copies import check_copies
from railwright.verify.isolation.coverage import check_coverage
from railwright.verify.isolation.evpn import check_evpn
from railwright.verify.isolation.host_ports import check_isolation
from railwright.verify.isolation.interfaces import check_interfaces
from railwright.verify.isolation.logins import check_logins
from railwright.verify.isolation.next_hops import check_next_hops
from railwright.verify.isolation.peers import check_peers
from railwright.verify.isolation.route_policy import check_route_policy
from railwright.verify.isolation.static_routes import check_static_routes
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.isolation.vrf_ports import check_vrf_ports
from railwright.verify.isolation.vrf_routes import check_imports, check_service_routes

_CHECKS = (
    check_isolation,
    check_attachments,
    check_vrf_ports,
    check_interfaces,
    check_copies,
    check_static_routes,
    check_imports,
    check_service_routes,
    check_peers,
    check_route_policy,
    check_next_hops,
    check_logins,
    check_coverage,
    check_evpn,
)


class SwitchProof(NamedTuple):
    findings: list[Finding]
    caveats: list[Caveat]


def prove_switch(switch: CheckedSwitch) -> SwitchProof:
    found = [one for check in _CHECKS for one in check(switch)]
    findings = grouped(one for one in found if isinstance(one, Finding))
    return SwitchProof(findings, [one for one in found if isinstance(one, Caveat)])
