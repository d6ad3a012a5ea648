"""`lab twin`: serves a simulated switch for each Switch."""

import asyncio

import yaml

from railwright.cli.lab import TwinCommand
from railwright.cli.shared.config_folder import read_folder
from railwright.cli.shared.output import say, warn
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.lab.twin.load.traffic import TrafficSimulator
from railwright.lab.twin_fabric.boot import running_twins
from railwright.lab.twin_fabric.scenario_file import read_scenario
from railwright.planner.render import render

_HEADER = "# Written by `railwright lab twin`, and good only while it runs.\n"


async def run(command: TwinCommand) -> bool:
    out, current = command.out, command.current
    inputs = await command.source.load_fabrics()
    topologies = inputs.topologies.values()
    configs = None
    if current:
        configs = {n: c for t in topologies for n, c in read_folder(current, t).items()}
    scenario = read_scenario(command.load, inputs) if command.load else None
    if scenario and not configs:
        # With only the static configuration, the switches would drop all the jobs' traffic.
        claims = inputs.claims
        configs = {n: c for t in topologies for n, c in render(t, claims[t.fabric.name])}
    for fabric in () if current else (topology.fabric for topology in topologies):
        if fabric.spec.qos == "Adopt" or fabric.spec.underlay == "External":
            lack = "its simulated switches lack the configuration that it leaves to the site"
            warn(f"Fabric {fabric.name}: {lack}; give it with --current")
    path = out / "twins.yaml"
    try:
        if path.exists() and not path.read_bytes().startswith(_HEADER.encode()):
            raise UserError(f"{path} is not from an earlier lab; choose another folder with --out")
        async with running_twins(
            inputs, configs, delays=command.delays, first_port=command.first_port
        ) as twins:
            out.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            # Secrets go last, below the resources that people edit.
            manifests = sorted(twins.manifests, key=lambda manifest: manifest["kind"] == "Secret")
            path.write_text(_HEADER + yaml.safe_dump_all(manifests, sort_keys=False))
            switches = twins.server.switches
            for name, switch in switches.items():
                gnmi, ssh = twins.server.address(name), twins.ssh.ports[name]
                say(f"{name}  {gnmi}  SSH on {ssh}  as {switch.version}")
            if scenario:
                twins.traffic.scenario = scenario
                _describe(twins.traffic)
            usage = f"Use `-f {out}` as the input, and `--state {out}/.state` for separate state"
            say(f"Serving gNMI and SSH. {usage}. Ctrl-C stops.", "green")
            try:
                await (twins.traffic.run() if scenario else asyncio.Event().wait())
            finally:
                for name, s in switches.items():
                    sets = s.sets + twins.ssh.machines[name].patches
                    counts = ((sets, "Set"), (s.moves, "move"), (len(s.flaps), "port flap"))
                    say(f"{name}: {', '.join(counted(*count) for count in counts)}")
    except OSError as error:
        raise UserError(f"{error}; check --out and --first-port") from error
    return True


def _describe(traffic: TrafficSimulator) -> None:
    for job in traffic.scenario.jobs:
        pairs, pace = counted(len(job.pairs), "pair"), traffic.paces[job.name]
        say(f"{job.name}: {pairs} of NICs, DSCP {job.dscp}, starting at {pace:.0%} of its rate")
    for fault in traffic.scenario.faults:
        say(f"{type(fault).__name__} at {' '.join(fault.port)}")
    if not traffic.scenario.jobs:
        warn("The scenario sends nothing; add FabricIntents with -f, or list flows in it")
