"""`status`: prints each fabric's summary, and what to do next."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from railwright.api.kinds import KINDS
from railwright.api.reasons import Reason
from railwright.cli.shared.output import print_json, say
from railwright.cli.status import StatusCommand
from railwright.common.text import counted, listed
from railwright.operator.summary import Group, Leader, Summary, summaries

_MOST_LINES = 8
_LONGEST_MESSAGE = 240
_STYLES = {"Ready": "green", "Reconciling": "yellow", "Stalled": "red"}


async def run(command: StatusCommand) -> bool:
    async with command.source.connect() as client:
        found = await summaries(client, command.fabric)
    if command.as_json:
        fabrics = [asdict(summary) | {"next": [*advice(summary)]} for summary in found]
        print_json({"ok": True, "allClear": all(s.is_all_clear for s in found), "fabrics": fabrics})
        return True
    for number, summary in enumerate(found):
        if number:
            say()
        show(summary)
    return True


def show(summary: Summary) -> None:
    policy = summary.mode + ", suspended" * summary.suspended + ", ISOLATION OPEN" * summary.open
    say(f"Fabric {summary.name}: {policy}", "bold red" if summary.open else "bold")
    _row("State", f"{summary.ready.reason}: {_short(summary.ready)}", _STYLES[summary.ready.state])
    _row("Leader", _leader(summary, summary.leader))
    for plane, leader in summary.planes.items():
        _row(f"Plane {plane}", _leader(summary, leader))
    _groups("Switches", [("", group) for group in summary.switches])
    if summary.miscabled:
        _groups("Cabling", [("", group) for group in summary.miscabled])
    if summary.unproved:
        _groups("Unproved", [("", group) for group in summary.unproved])
    if fullest := summary.fullest:
        rules = f"{fullest.rules:,} of {fullest.budget:,}"
        _row("Rules", f"{rules} on the fullest leaf, {fullest.switch}")
    jobs = [(f"{tenant}: ", group) for tenant, groups in summary.jobs.items() for group in groups]
    _groups("Jobs", sorted(jobs, key=lambda job: -[*_STYLES].index(job[1].state)))
    for number, (key, others) in enumerate([*summary.in_the_way.items()][:_MOST_LINES]):
        _row("" if number else "In the way", f"{key} wants ports of {listed(others)}", "yellow")
    if rest := max(len(summary.in_the_way) - _MOST_LINES, 0):
        _row("", f"and {rest:,} more; -o json has them all")
    if why := summary.unread.get("held"):
        _row("Held pods", f"unknown: {why}")
    else:
        _groups("Held pods", [("", group) for group in summary.held])
    if summary.quarantined:
        _row("Quarantine", listed(summary.quarantined, 8), "yellow")
    if summary.rollout:
        _row("Rollout", summary.rollout, "yellow")
    for change in (change for change in summary.consent if change.field == "revocation"):
        cut = f"{counted(len(change.about), 'running job')}: {listed(change.about)}"
        _row("Revocation", f"it waits for approval, and would cut {cut}", "red")
    if summary.faults:
        _groups("Faults", [("", group) for group in summary.faults])
    if summary.unsettled:
        _groups("Unsettled", [("", group) for group in summary.unsettled])
    for number, step in enumerate(advice(summary)):
        _row("" if number else "Next", step, "bold")


def advice(summary: Summary) -> Iterator[str]:
    name, leader = summary.name, summary.leader
    if summary.open or any(group.reason == Reason.ISOLATION_OPEN for group in summary.switches):
        yield f"Tenants can reach each other. To end that: railwright isolation close {name}"
    if "leader" not in summary.unread and (not leader or leader.expired):
        yield "No operator serves it, so the above may be out of date. Check the operator's pods."
    if summary.suspended:
        yield "Nothing is written until spec.suspend is false."
    for change in summary.consent:
        patch = json.dumps({"spec": {change.field: {"approve": change.hash}}})
        command = f"kubectl patch rwfabric {name} --type merge -p '{patch}'"
        yield f"To approve the {change.field}: {command}"
    for node in [*summary.quarantined][:1]:
        yield f"Once no lost pod can be running there: railwright quarantine release {node}"
    for group in filter(_needs_attention, [*summary.switches[:1], *summary.miscabled]):
        yield f"kubectl describe rwswitch {group.names[0]}"
    for group in [*filter(_needs_attention, (g for gs in summary.jobs.values() for g in gs))][:1]:
        namespace, _, intent = group.names[0].partition("/")
        yield f"kubectl describe rwintent -n {namespace} {intent}"
    if summary.unproved:
        yield "railwright verify --from-cluster"
    for group in summary.faults[:1]:
        kind, _, key = group.names[0].partition(" ")
        namespace, _, own = key.rpartition("/")
        where = f"-n {namespace} " if namespace else ""
        yield f"kubectl describe {KINDS[kind].short_name} {where}{own}"
        yield "railwright validate --from-cluster"


def _needs_attention(group: Group) -> bool:
    is_stalled = group.state == "Stalled" and group.reason != Reason.ISOLATION_OPEN
    return is_stalled or group.reason in (Reason.SWITCH_UNREAD, Reason.SET_FAILED)


def _leader(summary: Summary, leader: Leader | None) -> str:
    if not leader:
        return f"unknown: {why}" if (why := summary.unread.get("leader")) else "none"
    if leader.expired:
        return f"none; {leader.identity} last renewed its Lease {leader.renewed:,} s ago"
    return leader.identity


def _groups(label: str, groups: list[tuple[str, Group]]) -> None:
    if not groups:
        _row(label, "none")
    for number, (prefix, group) in enumerate(groups[:_MOST_LINES]):
        line = f"{prefix}{len(group.names):,} {group.reason}"
        if group.state != "Ready":
            line += f" ({listed(group.names, 2)}): {_short(group)}"
        _row("" if number else label, line, _STYLES[group.state])
    if rest := sum(len(group.names) for _, group in groups[_MOST_LINES:]):
        _row("", f"and {rest:,} more; -o json has them all")


def _short(group: Group) -> str:
    message = " ".join(group.message.split())
    return message[:_LONGEST_MESSAGE] + "…" * (len(message) > _LONGEST_MESSAGE)


def _row(label: str, words: str, style: str = "") -> None:
    say(f"  {label:<12}{words}", style)
