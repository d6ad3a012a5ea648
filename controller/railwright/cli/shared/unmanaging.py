"""Chooses the switches to restore, and makes their topology writable."""

from collections.abc import Collection

from railwright.common.errors import UserError
from railwright.common.text import suggest
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology


def chosen(inputs: Inputs, names: Collection[str]) -> dict[str, set[str]]:
    """Returns the named switches by fabric. With no names, it returns every one that forwards."""
    switches = {n: s.spec for t in inputs.topologies.values() for n, s in t.switches.items()}
    names = names or [name for name, spec in switches.items() if spec.forwards]
    refusals = [
        f"There is no Switch {name}; {suggest(name, switches, 'check the input')}"
        if name not in switches
        else f"Switch {name} is {switches[name].state}; set it to Active, or leave it out"
        for name in names
        if name not in switches or switches[name].state != "Active"
    ]
    if refusals:
        raise UserError("\n".join([*refusals, "Nothing was written."]))
    fabrics: dict[str, set[str]] = {}
    for name in names:
        fabrics.setdefault(switches[name].fabric, set()).add(name)
    return fabrics


def writable(topology: Topology) -> Topology:
    """Ignores Observe mode, which users set to stop the operator before they restore a switch."""
    writing = topology.with_spec(topology.fabric.spec.model_copy(update={"mode": "Enforce"}))
    writing.is_open = False
    writing.switches = {
        name: switch.model_copy(update={"spec": switch.spec.model_copy(update={"mode": None})})
        for name, switch in topology.switches.items()
    }
    return writing
