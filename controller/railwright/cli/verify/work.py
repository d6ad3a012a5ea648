"""`verify`: reads the switches, and proves isolation and lossless consistency."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from railwright.api.scalars import RELEASES
from railwright.cli.shared.output import print_json, progress
from railwright.cli.shared.proof_output import show_proof
from railwright.cli.shared.reading import observe
from railwright.cli.verify import VerifyCommand
from railwright.configdb.config import natural
from railwright.configdb.invalid import blocking_errors
from railwright.planner.model import Observed
from railwright.topology.lldp import LldpChecker
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding
from railwright.verify.proof import Proof, verify


async def run(command: VerifyCommand) -> bool:
    current = command.current
    inputs = await command.source.load_fabrics()
    proofs = []
    for name, topology in inputs.topologies.items():
        found = await observe(topology, inputs, current, ask_facts=False)
        if any(blocking_errors(seen.config, RELEASES[0]) for seen in found.values()):
            # Whether an entry blocks patches depends on the release, so read that too.
            found = await observe(topology, inputs, current)
        facts = {switch: seen.facts for switch, seen in found.items()}
        configs = {switch: seen.config for switch, seen in found.items()}
        status = {switch: seen.active for switch, seen in found.items()}
        neighbours = {name: s.interfaces.neighbours for name, s in found.items() if s.interfaces}
        with progress(f"Proving {name}"):
            claims = inputs.claims[name]
            if current:
                proofs.append(verify(topology, claims, configs, facts=facts))
            else:
                proofs.append(verify(topology, claims, configs, status, neighbours, facts))
        proofs[-1].findings.extend(_miscablings(topology, found))
    findings = [finding for proof in proofs for finding in proof.findings]
    if command.as_json:
        document = {
            "ok": not findings,
            "findings": [*map(asdict, findings)],
            "warnings": [asdict(warning) for proof in proofs for warning in proof.warnings],
            "ratios": [ratio for proof in proofs for ratio in _ratios(proof)],
            "rails": [*map(_rails, proofs)],
            "leftOut": [name for proof in proofs for name in proof.left_out],
            "exceptions": [line for proof in proofs for line in proof.exceptions],
        }
        print_json(document)
    else:
        for proof in proofs:
            show_proof(proof)
    return not findings


def _ratios(proof: Proof) -> Iterator[dict[str, object]]:
    for ratio in proof.shape.ratios:
        yield {
            "fabric": proof.fabric,
            "role": ratio.role,
            "ratio": str(ratio),
            "limit": ratio.limit,
            "switch": ratio.switch,
            "downGbps": ratio.down_gbps,
            "upGbps": ratio.up_gbps,
        }


def _rails(proof: Proof) -> dict[str, object]:
    shape = proof.shape
    return {"fabric": proof.fabric, "leaves": shape.rail_leaves, "aligned": shape.aligned_leaves}


def _miscablings(topology: Topology, found: Mapping[str, Observed]) -> list[Finding]:
    """Returns the cables that LLDP contradicts. Saved configurations have no LLDP neighbours."""
    checker = LldpChecker(topology)
    results = {name: checker.judge(name, seen.lldp or {}) for name, seen in found.items()}
    return [
        Finding("Miscabled", name, (port,), f"by LLDP it {result.miscabled[port]}")
        for name, result in results.items()
        for port in sorted(result.miscabled, key=natural)
    ]
