"""Proves a fabric from each source of configurations, holding few of them in memory at once."""

import pickle
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from railwright.api.scalars import RELEASES
from railwright.cli.shared.config_folder import check_folder, read_folder
from railwright.cli.shared.output import progress
from railwright.common.errors import UserError
from railwright.common.on_demand import OnDemand
from railwright.common.processes import WorkerEnded
from railwright.configdb.config import Config, natural
from railwright.configdb.invalid import blocking_errors
from railwright.planner.model import Observed
from railwright.planner.render import Rendered
from railwright.topology.claims import Claim
from railwright.topology.inputs import Inputs
from railwright.topology.lldp import LldpChecker
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding
from railwright.verify.proof import Proof, verify


def prove_rendered(topology: Topology, claims: Mapping[str, Claim]) -> Proof:
    return _prove(topology, claims, Rendered(topology, claims).__getitem__)


def prove_saved(topology: Topology, claims: Mapping[str, Claim], folder: Path) -> Proof:
    def read(name: str) -> Config:
        return read_folder(folder, topology, [name])[name]

    try:
        idle = (name for name, switch in topology.switches.items() if not switch.spec.forwards)
        read_folder(folder, topology, idle)
        return _prove(topology, claims, read)
    except WorkerEnded:
        raise
    except UserError:
        check_folder(folder, topology)  # It names every bad file, not only the first.
        raise


async def prove_live(topology: Topology, inputs: Inputs) -> Proof:
    from railwright.executor.fabric_reads import read_switches

    packed: dict[str, bytes] = {}
    blocked: set[str] = set()

    def pack(name: str, seen: Observed) -> Observed:
        """Keeps the configuration compressed, in a small part of the memory."""
        packed[name] = zlib.compress(pickle.dumps(seen.config), 1)
        if blocking_errors(seen.config, RELEASES[0]):
            blocked.add(name)
        return replace(seen, config={})

    async def read(*, ask_facts: bool) -> dict[str, Observed]:
        with progress(f"Reading {topology.fabric.name}", len(topology.forwarding_switches)) as step:
            return await read_switches(topology, inputs, step, ask_facts=ask_facts, keep=pack)

    found = await read(ask_facts=False)
    if blocked:  # Whether an entry blocks patches depends on the release, so read that too.
        found = await read(ask_facts=True)
    proof = _prove(
        topology,
        inputs.claims[topology.fabric.name],
        lambda name: pickle.loads(zlib.decompress(packed[name])),
        acl_status={name: seen.active for name, seen in found.items()},
        neighbours={name: s.interfaces.neighbours for name, s in found.items() if s.interfaces},
        states={name: seen.interfaces for name, seen in found.items() if seen.interfaces},
        facts={name: seen.facts for name, seen in found.items()},
    )
    proof.findings.extend(_miscablings(topology, found))
    return proof


def _prove(
    topology: Topology,
    claims: Mapping[str, Claim],
    config_of: Callable[[str], Config],
    **state: Any,
) -> Proof:
    configs = OnDemand(topology.forwarding_switches, config_of)
    with progress(f"Proving {topology.fabric.name}", len(configs), forks=True) as step:
        return verify(topology, claims, configs, **state, on_checked=step)


def _miscablings(topology: Topology, found: Mapping[str, Observed]) -> list[Finding]:
    """Returns the cables that LLDP contradicts."""
    checker = LldpChecker(topology)
    results = ((name, checker.judge(name, seen.lldp or {})) for name, seen in found.items())
    return [
        Finding("Miscabled", name, (port,), f"by LLDP it {result.miscabled[port]}")
        for name, result in results
        for port in sorted(result.miscabled, key=natural)
    ]
