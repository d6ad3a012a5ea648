"""`verify`."""

from dataclasses import asdict
from pathlib import Path

from railwright.analysis.verify import Proof
from railwright.analysis.verify import verify as verify_fabric
from railwright.api.faults import counted, listed
from railwright.cli.output import print_json, progress, say
from railwright.cli.reading import observe
from railwright.cli.running import Source


async def verify(source: Source, current: Path | None, as_json: bool) -> bool:
    inputs = await source.load_fabrics()
    proofs = []
    for name, topology in inputs.topologies.items():
        found = await observe(topology, inputs, current, ask_facts=False)
        configs = {target.switch: seen.config for target, seen in found.items()}
        status = {target.switch: seen.active for target, seen in found.items()}
        heard = {t.switch: s.interfaces.neighbours for t, s in found.items() if s.interfaces}
        with progress(f"Proving {name}"):
            claims = inputs.claims[name]
            live = (None, None) if current else (status, heard)
            proofs.append(verify_fabric(topology, claims, configs, *live))
    findings = [finding for proof in proofs for finding in proof.findings]
    if as_json:
        print_json(
            {
                "ok": not findings,
                "findings": [*map(asdict, findings)],
                "leftOut": [name for proof in proofs for name in proof.left_out],
                "exceptions": [line for proof in proofs for line in proof.exceptions],
            }
        )
    else:
        for proof in proofs:
            show_proof(proof)
    return not findings


def show_proof(proof: Proof, indent: str = "") -> None:
    for finding in proof.findings:
        say(f"{indent}{finding}", "red")
    if proof.left_out:
        say(
            f"{indent}Left out with their ports, as Planned or Fenced: {listed(proof.left_out)}",
            "yellow",
        )
    where = f"{proof.fabric}, {counted(proof.switches, 'switch')}"
    if proof.findings:
        say(
            f"{indent}Not proved on {where}: {counted(len(proof.findings), 'finding')}.", "bold red"
        )
        return
    say(f"{indent}Proved on {where}:", "bold green")
    owners = listed(f"{owner} ({counted(ports, 'port')})" for owner, ports in proof.owners.items())
    claims = [
        owners and f"each owner's ports reach each other and no other host: {owners}",
        proof.idle_ports and f"unowned ports reach no host: {proof.idle_ports:,}",
        proof.lossless and f"lossless on every port: {', '.join(proof.lossless)}",
        "both ends of every link pause the same priorities",
    ]
    for claim in filter(None, claims):
        say(f"{indent}  {claim}", "green")
    for exception in proof.exceptions:
        say(f"{indent}  but {exception}", "yellow")
