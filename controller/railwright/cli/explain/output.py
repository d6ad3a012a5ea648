"""A job's diagnosis, as text and as JSON."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from pydantic.alias_generators import to_camel

from railwright.cli.shared.output import say
from railwright.common.text import counted, listed
from railwright.diagnose.diagnosis import Diagnosis
from railwright.diagnose.evidence import DiagnosedJob, Evidence
from railwright.diagnose.findings import Finding
from railwright.diagnose.hops import HOST_PORTS, ClassSettings, Hop, HopTraffic, InForce, JobRequest
from railwright.diagnose.rules_of_thumb import FULL
from railwright.topology.cabling import PortId

_MOST_ALIKE = 5
"""Limits the findings per cause, and the gaps, in text output. JSON has them all."""
_ISOLATION = {
    "Enforced": "isolated",
    "NoPermit": "no permit",
    "WrongVrf": "in the wrong VRF",
    "Open": "not isolated",
}


def show(job: DiagnosedJob, evidence: Evidence, diagnosis: Diagnosis, seconds: int) -> None:
    nodes = counted(len({job.topology.hosts[port].node for port in job.hosts}), "node")
    nics, total = counted(len(job.hosts), "NIC"), counted(len(job.topology.switches), "switch")
    say(f"{job.key} on {job.topology.fabric.name}: {nodes}, {nics}", "bold")
    counting = f", and counted for {seconds} s" if evidence.is_live else ""
    say(f"Read {len(evidence.readings):,} of {total}{counting}.")
    say("\nAsked", "bold")
    for line in _asked(diagnosis.asked):
        say(f"  {line}")
    if diagnosis.hops:
        say("\nIn force", "bold")
    for hop in diagnosis.hops:
        switches = listed(dict.fromkeys(port.switch for port in hop.ports), 3)
        where = counted(len(hop.ports), "port") if len(hop.ports) > 1 else hop.ports[0].name
        say(f"  {hop.name}: {where} on {switches}")
        say(f"    {', '.join(_in_force(hop.in_force))}")
        if hop.traffic:
            say(f"    {', '.join(_traffic(hop.traffic))}", "dim")
    if diagnosis.findings:
        say("\nWrong now" if evidence.is_live else "\nWrong", "bold")
        _show_findings(job, diagnosis.findings)
    for title, lines in (("Also", diagnosis.notes), ("Not seen", last_few(diagnosis.gaps))):
        if lines:
            say(f"\n{title}", "bold")
        for line in lines:
            say(f"  {line}", "yellow")
    say()
    _show_verdict(diagnosis)


def last_few(lines: list[str]) -> list[str]:
    rest = len(lines) - 2 * _MOST_ALIKE
    return [f"{rest:,} more are in -o json.", *lines[rest:]] if rest > 0 else lines


def _asked(asked: JobRequest) -> Iterator[str]:
    profile = f"profile {asked.profile}" if asked.profile else "no profile"
    if traffic := asked.traffic:
        kind = "lossless" if traffic.lossless else "lossy"
        marking = f"DSCP {traffic.dscp}, priority {traffic.pfc_priority}"
        yield f"{profile}, class {traffic.name}: {marking}, {kind}"
    else:
        yield f"{profile}, and no class"
    parts = [f"balancing {' or '.join(asked.balancing)}"]
    if asked.alpha_log2 is not None:
        parts.insert(0, f"PFC alpha 2^{asked.alpha_log2}")
    if ecn := asked.ecn:
        parts.insert(0, f"ECN {ecn.min} to {ecn.max} at {ecn.mark_percent}%")
    if asked.queue_pairs:
        parts.append(counted(asked.queue_pairs, "queue pair"))
    yield ", ".join(parts)
    yield f"isolation as {asked.owner}, in mode {asked.mode}"


def _in_force(in_force: InForce) -> Iterator[str]:
    yield f"{in_force.gbps}G"
    if in_force.settings:
        yield from _settings(in_force.settings, in_force.has_watchdog)
    if in_force.balancing:
        yield f"balancing {in_force.balancing}"
    if in_force.isolation:
        yield _ISOLATION[in_force.isolation]


def _settings(settings: ClassSettings, has_watchdog: bool) -> Iterator[str]:
    share = " (strict)" if settings.is_strict else f" (weight {settings.weight})"
    yield f"queue {settings.queue}" + (share if settings.is_strict or settings.weight else "")
    if ecn := settings.ecn:
        low, high = (f"{size / 1000:,.0f}k" if size is not None else "?" for size in ecn[:2])
        yield f"ECN {low} to {high} at {ecn.mark_percent}%"
    else:
        yield "no ECN"
    if settings.is_lossless:
        yield "PFC" if settings.alpha_log2 is None else f"PFC alpha 2^{settings.alpha_log2}"
        yield "watchdog" if has_watchdog else "no watchdog"
    else:
        yield "lossy"


def _traffic(traffic: HopTraffic) -> Iterator[str]:
    yield f"load {traffic.mean_load:.0%}, at most {traffic.most_load:.0%}"
    if traffic.marked_share is not None:
        yield f"{traffic.marked_share:.2%} marked"
    yield f"{counted(traffic.pauses_received, 'pause')} in and {traffic.pauses_sent:,} out"
    yield counted(traffic.dropped_packets, "drop")


def _show_findings(job: DiagnosedJob, findings: list[Finding]) -> None:
    for cause, group in groupby(findings, lambda finding: finding.cause):
        alike = [*group]
        for finding in alike[:_MOST_ALIKE]:
            say(f"  {_heading(job, finding)}", "bold red")
            say(f"    Evidence: {finding.evidence}.")
            if finding.also:
                say(f"    Also at {listed(map(job.topology.describe, finding.also), 3)}.")
            for kind, consequences in groupby(finding.consequences, lambda each: each.cause):
                first, *rest = consequences
                more = f" ({len(rest):,} more like it)" if rest else ""
                say(f"    Led to {kind} at {_places(first)}: {first.evidence}{more}.")
            say(f"    Fix: {finding.remedy}.")
        if rest := alike[_MOST_ALIKE:]:
            places = listed(_place(job, each.port) for each in rest if each.port)
            say(f"  {cause} also at {places}", "red")


def _places(finding: Finding) -> str:
    return listed((str(port).strip() for port in finding.ports), 1)


def _heading(job: DiagnosedJob, finding: Finding) -> str:
    where = f" at {_place(job, finding.port)}" if finding.port else ""
    return f"{finding.cause}{where}" + (f", by {finding.culprit}" if finding.culprit else "")


def _place(job: DiagnosedJob, port: PortId) -> str:
    return job.topology.describe(port).strip()


def _show_verdict(diagnosis: Diagnosis) -> None:
    if diagnosis.verdict == "Faulty":
        say(f"Faulty: {counted(len(diagnosis.findings), 'cause')}.", "bold red")
    elif diagnosis.verdict == "Inconclusive":
        say("Inconclusive: no problem was found, but some evidence is missing.", "bold yellow")
    else:
        say("Healthy: nothing is wrong on the job's path.", "bold green")
        links = (hop.traffic for hop in diagnosis.hops if hop.name != HOST_PORTS)
        if any(traffic and traffic.most_load >= FULL for traffic in links):
            say("Some of its links are full. If it is slow, `predict` says what would help.")
        else:
            say("If it is slow, look to the hosts: one slow GPU slows every NIC equally.")


def document(
    job: DiagnosedJob, evidence: Evidence, diagnosis: Diagnosis, seconds: int | None
) -> dict[str, Any]:
    asked, traffic = diagnosis.asked, diagnosis.asked.traffic
    return {
        "ok": not diagnosis.findings,
        "verdict": diagnosis.verdict,
        "job": job.key,
        "fabric": job.topology.fabric.name,
        "seconds": seconds,
        "switchesRead": [*evidence.readings],
        "asked": {
            "profile": asked.profile,
            "class": traffic and traffic.name,
            "dscp": traffic and traffic.dscp,
            "priority": traffic and traffic.pfc_priority,
            "lossless": traffic and traffic.lossless,
            "ecn": asked.ecn and asked.ecn.model_dump(by_alias=True),
            "alphaLog2": asked.alpha_log2,
            "balancing": asked.balancing,
            "queuePairs": asked.queue_pairs,
            "owner": asked.owner,
            "mode": asked.mode,
        },
        "hops": [*map(_hop, diagnosis.hops)],
        "findings": [_finding(job, finding) for finding in diagnosis.findings],
        "notes": diagnosis.notes,
        "gaps": diagnosis.gaps,
    }


def _hop(hop: Hop) -> dict[str, Any]:
    by_switch = groupby(hop.ports, lambda port: port.switch)
    return {
        "name": hop.name,
        "ports": {switch: [port.name for port in ports] for switch, ports in by_switch},
        "inForce": _fields(hop.in_force),
        "traffic": hop.traffic and _fields(hop.traffic),
    }


def _fields(record: NamedTuple) -> dict[str, Any]:
    return {
        to_camel(name): _fields(value) if hasattr(value, "_asdict") else value
        for name, value in record._asdict().items()
    }


def _finding(job: DiagnosedJob, finding: Finding) -> dict[str, Any]:
    return {
        "cause": finding.cause,
        **_port(job, finding.port or PortId("", "")),
        "culprit": finding.culprit or None,
        "evidence": finding.evidence,
        "figures": {name: round(value, 3) for name, value in finding.figures.items()},
        "remedy": finding.remedy,
        "also": [_port(job, port) for port in finding.also],
        "consequences": [_finding(job, each) for each in finding.consequences],
    }


def _port(job: DiagnosedJob, port: PortId) -> dict[str, str | None]:
    peer = job.topology.ports[port].peer if port in job.topology.ports else None
    return {
        "switch": port.switch or None,
        "port": port.name or None,
        "node": peer.node if peer else None,
        "nic": peer.nic if peer else None,
    }
