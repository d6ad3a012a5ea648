"""A fabric's locality in the terms of Kueue and of Volcano."""

from collections import defaultdict
from typing import Any

from railwright.configdb.config import natural
from railwright.topology.locality import Locality, shortened, with_digest

Manifest = dict[str, Any]

FABRIC_LABEL = "railwright.dev/fabric"
_LONGEST_VOLCANO_TYPE = 20


def kueue_topology(locality: Locality) -> Manifest:
    return {
        "apiVersion": "kueue.x-k8s.io/v1beta2",
        "kind": "Topology",
        "metadata": {"name": shortened(locality.fabric)},
        "spec": {"levels": _levels(locality)},
    }


def volcano_discovery(locality: Locality) -> Manifest:
    """The part of `volcano-controller.conf` by which Volcano makes HyperNodes of the labels."""
    types = {locality.fabric[:_LONGEST_VOLCANO_TYPE].rstrip("-."): _levels(locality)}
    source = {"source": "label", "enabled": True, "config": {"networkTopologyTypes": types}}
    return {"networkTopologyDiscovery": [source]}


def _levels(locality: Locality) -> list[dict[str, str]]:
    # Volcano drops the last level, and only with this one does Kueue fit pods to single nodes.
    return [{"nodeLabel": key} for key in (*locality.keys, "kubernetes.io/hostname")]


def hyper_nodes(locality: Locality) -> list[Manifest]:
    """Returns Volcano HyperNodes, lowest tier first. They name their nodes, so need no labels."""
    fabric, levels = locality.fabric, locality.levels
    # With no dot in the fabric's part, two fabrics' names cannot collide.
    prefix = with_digest(fabric.replace(".", "-"), fabric) if "." in fabric else shortened(fabric)
    members: dict[tuple[int, str], set[str]] = defaultdict(set)
    for node, place in locality.places.items():
        below = node
        for tier, level in enumerate(reversed(levels), 1):
            name = f"{prefix}.{level}.{shortened(getattr(place, level))}"
            members[tier, name].add(below)
            below = name
    return [
        {
            "apiVersion": "topology.volcano.sh/v1alpha1",
            "kind": "HyperNode",
            "metadata": {"name": name, "labels": {FABRIC_LABEL: shortened(fabric)}},
            "spec": {
                "tier": tier,
                "tierName": locality.keys[-tier],  # As Volcano's own discovery names it.
                "members": [
                    {
                        "type": "Node" if tier == 1 else "HyperNode",
                        "selector": {"exactMatch": {"name": member}},
                    }
                    for member in sorted(members[tier, name], key=natural)
                ],
            },
        }
        for tier, name in sorted(members, key=lambda key: (key[0], natural(key[1])))
    ]
