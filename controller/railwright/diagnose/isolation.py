"""Finds isolation that blocks the job: its start gate is closed, or a rule drops its packets."""

from collections.abc import Iterator
from functools import cache

from railwright.common.text import counted
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Cause, Finding
from railwright.diagnose.rules_of_thumb import DISCARDS
from railwright.topology.addresses import AddressSet
from railwright.topology.cabling import PortId
from railwright.topology.topology import Group
from railwright.verify.isolation.placement import Placement
from railwright.verify.model.acl import AclRule, AclTable
from railwright.verify.model.filtering import drops_of
from railwright.verify.model.packets import IP, sent_from, sent_to
from railwright.verify.model.traffic import ROCE

_RELEASED = ("Auditing", "Observing", "IsolationOpen")
"""The reasons for which an intent is not Ready, but its pods still start."""


def check_gate(view: PathView) -> Iterator[Finding]:
    ready = next((c for c in view.job.intent.status.conditions if c.type == "Ready"), None)
    if ready and ready.status != "True" and ready.reason not in _RELEASED:
        evidence = f"its intent is not Ready since {ready.last_transition_time}: {ready.message}"
        yield Finding(Cause.HELD_AT_GATE, None, evidence, f"see {ready.reason} in the runbook")


def check_isolation(view: PathView) -> Iterator[Finding]:
    job, hosts = view.job, view.topology.hosts
    placement = Placement(view.topology, dict.fromkeys(job.hosts, job.claim.owner), {})

    @cache
    def members(group: Group) -> AddressSet:
        ports = (port for port in job.hosts if hosts[port].group == group)
        return AddressSet.of(span for port in ports for span in placement.reached_at(port))

    for leaf, ports in job.leaves.items():
        if leaf not in view.readings:
            continue
        tables = [table for table in view.tables(leaf) if table.is_ingress]
        cuts = {}
        for port in ports:
            own = AddressSet.of(placement.reached_at(port))
            if cut := _cut(port, tables, own, members(hosts[port].group)):
                cuts[port] = cut
        if cuts:
            yield _members_cut(view, cuts)
        else:
            yield from _denied_senders(view, ports, tables)


def _cut(
    port: PortId, tables: list[AclTable], own: AddressSet, members: AddressSet
) -> tuple[AclRule, AddressSet] | None:
    bound = (table for table in tables if port.name in table.ports)
    wanted = IP & sent_to(members - own, sent_from(own) & ROCE)
    drops = (drop for table in bound for drop in drops_of(table, port.name, wanted))
    return next(((rule, lost.destinations) for rule, lost in drops), None)


def _hits(view: PathView, switch: str, rule: AclRule) -> int:
    activity = view.activities.get(switch)
    return activity.rule_hits.get(rule.name, 0) if activity else 0


def _members_cut(view: PathView, cuts: dict[PortId, tuple[AclRule, AddressSet]]) -> Finding:
    first, *rest = cuts
    rule, lost = cuts[first]
    hits = _hits(view, first.switch, rule)
    evidence = f"{rule.name} drops what it sends to the job's own {lost.prefixes()[0]}"
    evidence += f", and counted {counted(hits, 'packet')}" if hits else ""
    remedy = "take the job's addresses out of that rule"
    if rule.name.startswith("RW_"):
        remedy = "its permit is not Active; run `railwright apply`, or see this Switch's status"
    figures = {"droppedPackets": hits} if first.switch in view.activities else {}
    return Finding(Cause.ISOLATION_DROPS, first, evidence, remedy, figures, tuple(rest))


def _denied_senders(
    view: PathView, ports: list[PortId], tables: list[AclTable]
) -> Iterator[Finding]:
    """Finds hosts that hit a deny rule. Its counter is shared, so port discards identify them."""
    rules = (rule for table in tables if table.name.startswith("RW_") for rule in table.rules)
    hits = sum(_hits(view, ports[0].switch, rule) for rule in rules if rule.drops)
    discards = {port: _unexplained_discards(view, port) for port in ports}
    senders = sorted((p for p in ports if discards[p] >= DISCARDS), key=lambda p: -discards[p])
    if senders and hits >= DISCARDS:
        first, *rest = senders
        evidence = (
            f"the port discarded {counted(discards[first], 'packet')} while isolation dropped "
            f"{hits:,} on this leaf, so it sends beyond its owner's hosts and services"
        )
        remedy = "add that host to the job's intent or to isolation.services, or stop sending to it"
        figures = {"droppedPackets": min(hits, discards[first])}
        yield Finding(Cause.ISOLATION_DROPS, first, evidence, remedy, figures, tuple(rest))


def _unexplained_discards(view: PathView, port: PortId) -> int:
    """Returns zero if buffers also dropped: they are polled separately, so cannot be subtracted."""
    activity = view.counters(port)
    buffer_drops = any(group.dropped_packets for group in activity.groups.values())
    return 0 if activity.receive_errors or buffer_drops else activity.receive_discards
