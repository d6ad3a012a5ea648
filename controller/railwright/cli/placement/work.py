"""`placement`: prints the nodes' topology labels, or a scheduler's manifests for them."""

from collections import defaultdict
from typing import Any

import yaml

from railwright.cli.placement import PlacementCommand
from railwright.cli.shared.named_job import scheduled_fabric
from railwright.cli.shared.output import print_json, say, warn
from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.configdb.config import natural
from railwright.topology.locality import Locality
from railwright.topology.schedulers import hyper_nodes, kueue_topology, volcano_discovery


async def run(command: PlacementCommand) -> bool:
    form, as_json = command.scheduler, command.as_json
    topology = scheduled_fabric(await command.source.load_fabrics(), command.fabric)
    locality, spec = Locality(topology), topology.fabric.spec
    if not locality.places:
        problem = f"No Switch of Fabric {locality.fabric} is cabled to a node"
        raise UserError(f"{problem}; add their files with -f, or name nodes as ports' peers")
    is_labelled = spec.placement.labels_nodes(spec.mode)
    if not is_labelled and form != "volcano":
        hint = "set its placement.nodeLabels to Always"
        warn(f"The operator puts no labels of Fabric {locality.fabric} on Nodes; {hint}.")
    if form == "volcano":
        _print_manifests(hyper_nodes(locality), as_json)
    elif form == "kueue":
        _print_manifests([kueue_topology(locality)], as_json)
    elif form == "volcano-discovery":
        (print_json if as_json else _print_yaml)(volcano_discovery(locality))
    elif as_json:
        nodes = {node: locality.labels(node) for node in sorted(locality.places, key=natural)}
        levels = {"fabric": locality.fabric, "levels": locality.keys, "labelled": is_labelled}
        print_json({"ok": True, **levels, "nodes": nodes})
    else:
        _print_tree(locality)
    return True


def _print_tree(locality: Locality) -> None:
    below: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for node in sorted(locality.places, key=natural):
        values = tuple(locality.labels(node).values())
        for depth in range(len(values)):
            below[values[: depth + 1]].append(node)
    for path in sorted(below, key=lambda path: [natural(value) for value in path]):
        depth, nodes = len(path) - 1, below[path]
        line = f"{'  ' * depth}{locality.keys[depth]}={path[-1]}  {counted(len(nodes), 'node')}"
        say(f"{line}: {listed(nodes, 2)}" if len(path) == len(locality.keys) else line)


def _print_manifests(manifests: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json({"apiVersion": "v1", "kind": "List", "items": manifests})
    else:
        _print_yaml(*manifests)


def _print_yaml(*documents: dict[str, Any]) -> None:
    print(yaml.dump_all(documents, Dumper=yaml.CSafeDumper, sort_keys=False), end="")
