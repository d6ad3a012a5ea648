"""Reads the switches' state, from live switches or from saved configurations."""

from collections.abc import Collection
from pathlib import Path

from railwright.cli.shared.config_folder import read_folder
from railwright.cli.shared.output import progress
from railwright.planner.model import Observed
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology


async def observe(
    topology: Topology,
    inputs: Inputs,
    current: Path | None,
    needed: Collection[str] = (),
) -> dict[str, Observed]:
    if current:
        configs = read_folder(current, topology)
        return {name: Observed.at_rest(configs[name]) for name in topology.forwarding_switches}
    from railwright.executor.fabric_reads import read_switches

    with progress(f"Reading {topology.fabric.name}", len(topology.forwarding_switches)) as step:
        return await read_switches(topology, inputs, step, needed)
