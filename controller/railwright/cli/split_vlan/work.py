"""`split-vlan`: prints the stages from a VLAN to routed ports, and writes each one's Switch."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from railwright.api.errors import InvalidInput
from railwright.api.reasons import Reason
from railwright.api.switch import Switch
from railwright.cli.shared.output import print_json, say
from railwright.cli.shared.source import Source
from railwright.cli.split_vlan import SplitVlanCommand
from railwright.common.errors import UserError
from railwright.common.text import counted, listed, suggest
from railwright.design.vlan_split import Move, Stage, stages
from railwright.manifests.generated_folder import GeneratedFolder
from railwright.manifests.loading import Loaded
from railwright.topology.addresses import Span, host_part, subnet
from railwright.topology.inputs import Inputs, checked, despite_errors
from railwright.topology.inventory import Inventory
from railwright.topology.topology import Topology


async def run(command: SplitVlanCommand) -> bool:
    pools = [*map(_pool, command.pools)]
    inputs = await _load(command.source)
    topology = _fabric_of(inputs, command.switch)
    planned = stages(topology, command.switch, command.vlan, pools, command.hosts_per_stage)
    _check(inputs, planned[-1].switch)
    paths = _write(command, planned)
    is_managed = topology.fabric.spec.underlay == "Managed"
    is_ours = is_managed and topology.mode_of(command.switch) == "Enforce"
    if command.as_json:
        rows = [_as_json(stage, is_ours) for stage in planned]
        print_json({"ok": True, "stages": rows, "files": [*map(str, paths)]})
        return True
    hosts = counted(sum(len(stage.moves) for stage in planned), "host")
    say(f"{command.vlan} of {command.switch}: {hosts} in {counted(len(planned), 'stage')}.", "bold")
    say(f"First, check that the VLAN's hosts route {listed(pools)} through their gateway.")
    if not is_ours:
        say(f"Also have {command.switch} advertise its routed ports' subnets in BGP.")
    for number, stage in enumerate(planned, 1):
        say()
        say(f"Stage {number}", "bold")
        file = str(paths[number - 1]) if paths else "this stage's, which --out writes"
        for line in _steps(command, stage, file, is_ours):
            say(f"  {line}")
    return True


def _pool(text: str) -> Span:
    try:
        return subnet(text)
    except ValueError:
        raise UserError(f"--pool {text} is not a prefix; write it like 10.130.0.0/24") from None


async def _load(source: Source) -> Inputs:
    """Accepts claims that share a VLAN, since they are the reason to run this."""
    if source.is_cluster:
        from railwright.k8s.from_cluster import load_cluster

        async with source.connect() as client:
            loaded: Loaded = await load_cluster(client)
    else:
        loaded = Loaded(source.files)
    try:
        return checked(loaded)
    except InvalidInput as invalid:
        if others := [e for e in invalid.errors if e.reason != Reason.SHARED_INTERFACE]:
            raise InvalidInput(others) from None
    return despite_errors(loaded)


def _fabric_of(inputs: Inputs, switch: str) -> Topology:
    for topology in inputs.topologies.values():
        if switch in topology.switches:
            return topology
    names = (name for topology in inputs.topologies.values() for name in topology.switches)
    raise UserError(f"There is no Switch {switch}; {suggest(switch, names, 'add its file')}")


def _check(inputs: Inputs, last: Switch) -> None:
    """The new subnets may not fit a tenant's prefix, for example."""
    resources = copy.copy(inputs.resources)
    resources.items = resources.items | {last.ref: last}
    if errors := Inventory(resources).errors:
        raise UserError(f"Choose another --pool. With this one, {errors[0]}")


def _write(command: SplitVlanCommand, planned: list[Stage]) -> list[Path]:
    if not command.out:
        return []
    width, prefix = len(str(len(planned))), f"{command.switch}/{command.vlan.lower()}"
    files = [
        (f"{prefix}-stage-{number:0{width}}.yaml", _as_yaml(stage.switch))
        for number, stage in enumerate(planned, 1)
    ]
    folder = GeneratedFolder(command.out, "split-vlan", f"{command.switch}.sha256", command.switch)
    return folder.write(files, force=command.force, under=f"{prefix}-stage-")[: len(files)]


def _as_yaml(switch: Switch) -> str:
    return yaml.safe_dump(switch.as_given(), sort_keys=False, default_flow_style=None, width=200)


def _steps(command: SplitVlanCommand, stage: Stage, file: str, is_ours: bool) -> Iterator[str]:
    yield f"Let the jobs on {listed(_node(move) for move in stage.moves)} end."
    if not is_ours:
        yield f"On {command.switch}, run:"
        yield from (f"  sudo {line}" for line in stage.commands)
    yield f"Replace Switch {command.switch} with {file}."
    if not command.source.is_cluster:
        yield f"Run `railwright plan`, and `railwright apply{' --allow-disruption' * is_ours}`."
    elif is_ours:
        yield "Run `railwright plan --from-cluster`, and put its hash in rollout.approve."
    for move in stage.moves:
        pairs = zip(move.host_addresses, move.switch_addresses, strict=True)
        new = " and ".join(f"{own} via {host_part(gateway)}" for own, gateway in pairs)
        old = listed(subnet(address) for address in move.ports[0].addresses)
        nics = "+".join(_nics(move))
        yield f"On {_node(move)} {nics} ({move.link}), replace {old} with {new}, untagged."
    if stage.cleanup and not is_ours:
        yield f"On {command.switch}, remove the VLAN:"
        yield from (f"  sudo {line}" for line in stage.cleanup)


def _node(move: Move) -> str:
    return move.ports[0].peer.node or ""


def _nics(move: Move) -> list[str]:
    return [port.peer.nic or "" for port in move.ports]


def _as_json(stage: Stage, is_ours: bool) -> dict[str, Any]:
    hosts = [
        {
            "node": _node(move),
            "nics": _nics(move),
            "link": move.link,
            "addresses": move.host_addresses,
            "gateways": [*map(host_part, move.switch_addresses)],
        }
        for move in stage.moves
    ]
    commands, cleanup = ((), ()) if is_ours else (stage.commands, stage.cleanup)
    return {"hosts": hosts, "switchCommands": [*commands], "cleanupCommands": [*cleanup]}
