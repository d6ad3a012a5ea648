"""The switches' present state, from the switches or from a folder that stands for them."""

from collections.abc import Collection
from pathlib import Path

from railwright.app.config_folder import read_folder
from railwright.app.inputs import Inputs
from railwright.cli.output import progress
from railwright.fabric.topology import Target, Topology
from railwright.plan.model import Observed


async def observe(
    topology: Topology,
    inputs: Inputs,
    current: Path | None,
    needed: Collection[str] = (),
    *,
    ask_facts: bool = True,
) -> dict[Target, Observed]:
    if current:
        configs = read_folder(current, topology)
        return {target: Observed.at_rest(configs[target.switch]) for target in topology.targets}
    from railwright.app.live import read_switches

    with progress(f"Reading {topology.fabric.name}", len(topology.targets)) as step:
        return await read_switches(topology, inputs, step, needed, ask_facts=ask_facts)
