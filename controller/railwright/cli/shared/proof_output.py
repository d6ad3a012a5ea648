"""Prints a proof, for `verify` and the demonstrations."""

from collections.abc import Iterator

from railwright.cli.shared.output import say
from railwright.common.text import counted, listed
from railwright.verify.findings import Finding
from railwright.verify.proof import Proof


def show_proof(proof: Proof, indent: str = "") -> None:
    for finding in proof.findings:
        _show_finding(finding, indent, "", "red")
    for warning in proof.warnings:
        _show_finding(warning, indent, "Warning: ", "yellow")
    if proof.left_out:
        left_out = listed(proof.left_out)
        say(f"{indent}Left out with their ports, as Planned or Fenced: {left_out}", "yellow")
    for measure in _measures(proof):
        say(f"{indent}{measure}")
    where = f"{proof.fabric}, {counted(proof.switches, 'switch')}"
    if proof.findings:
        findings = counted(len(proof.findings), "finding")
        say(f"{indent}Not proved on {where}: {findings}.", "bold red")
        return
    say(f"{indent}{'Partly proved' if proof.on_trust else 'Proved'} on {where}:", "bold green")
    for claim in _claims(proof):
        say(f"{indent}  {claim}", "green")
    for exception in proof.exceptions[len(proof.on_trust) :]:
        say(f"{indent}  but {exception}", "yellow")
    if proof.on_trust:
        say(f"{indent}Taken on trust, since the underlay is External:", "bold yellow")
    for line in proof.on_trust:
        say(f"{indent}  {line}", "yellow")


def _show_finding(finding: Finding, indent: str, label: str, style: str) -> None:
    say(f"{indent}{label}{finding}", style)
    if finding.also:
        say(f"{indent}  Likewise on {listed(finding.also)}.", style)
    if finding.remedy:
        say(f"{indent}  To fix it, {finding.remedy}.")


def _measures(proof: Proof) -> Iterator[str]:
    shape = proof.shape
    if shape.ratios:
        tiers = (f"{r.role} {r}" + (f" (limit {r.limit})" if r.limit else "") for r in shape.ratios)
        yield f"Oversubscription, at worst: {', '.join(tiers)}"
    if shape.rail_leaves and not shape.domains:
        yield f"Leaves that serve one rail: {shape.aligned_leaves:,} of {shape.rail_leaves:,}"


def _claims(proof: Proof) -> Iterator[str]:
    """Yields what was proved, leaving out anything that a warning contradicts."""
    shape, warned = proof.shape, {warning.kind for warning in proof.warnings}
    owners = listed(f"{owner} ({counted(ports, 'port')})" for owner, ports in proof.owners.items())
    if owners and proof.on_trust:
        yield f"on each leaf, no owner's port shares a tenant's VRF with another's: {owners}"
        services = f" and their services ({listed(proof.services)})" if proof.services else ""
        yield f"they can send only to the protected prefixes{services}, and to no tunnel's end"
    elif owners:
        verb = "may reach" if "Unreachable" in warned else "reach"
        within = f" within a {' and '.join(proof.confines)}," if proof.confines else ""
        yield f"each owner's ports {verb} each other{within} and no other host: {owners}"
        services = listed(proof.services)
        beyond = f"only their services ({services})" if proof.services else "nothing"
        yield f"beyond those they reach {beyond}, and no tunnel's end"
        if proof.vrfs:
            yield f"no link or route joins one tenant's VRF to another's: {listed(proof.vrfs)}"
    if owners or proof.idle_ports:
        yield "no host can log in to a switch"
    if proof.idle_ports:
        yield f"unowned ports reach no host: {proof.idle_ports:,}"
    if proof.lossless:
        ports = "every port but those of lossy links" if shape.lossy_links else "every port"
        yield f"lossless on {ports}: {', '.join(proof.lossless)}"
    if shape.domains:
        yield f"each scale-up domain is one hop across: {shape.domains:,}"
    if not shape.links:
        return
    yield "both ends of every link pause the same priorities, and agree on MTU and the classes"
    if proof.on_trust:
        yield "outside the tenants' VRFs, no route closes a cycle of lossless buffers"
        return
    if warned.isdisjoint({"Unreachable", "UnequalPaths", "LinkUnused", "MultipathLimit"}):
        yield "leaves reach each other over equal paths, and use them all"
    yield "no route closes a cycle of lossless buffers"
