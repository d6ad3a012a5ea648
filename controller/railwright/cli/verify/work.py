"""`verify`: reads the switches, and proves isolation and lossless consistency."""

from collections.abc import Iterator
from dataclasses import asdict

from railwright.cli.shared.output import print_json
from railwright.cli.shared.proof_output import show_proof
from railwright.cli.verify import VerifyCommand
from railwright.cli.verify.sources import prove_live, prove_rendered, prove_saved
from railwright.verify.proof import Proof


async def run(command: VerifyCommand) -> bool:
    inputs = await command.source.load_fabrics()
    proofs = []
    for name, topology in inputs.topologies.items():
        if command.rendered:
            proofs.append(prove_rendered(topology, inputs.claims[name]))
        elif command.current:
            proofs.append(prove_saved(topology, inputs.claims[name], command.current))
        else:
            proofs.append(await prove_live(topology, inputs))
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
        if on_trust := [line for proof in proofs for line in proof.on_trust]:
            document["takenOnTrust"] = on_trust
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
