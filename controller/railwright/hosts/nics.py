"""Lists a node's NICs, each with the fabric that decides its settings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.errors import FieldError, InvalidInput
from railwright.api.fabric import OPEN_LABEL, Fabric
from railwright.api.hosts import Vendor
from railwright.api.reasons import Reason
from railwright.api.switch import Switch
from railwright.hosts.classes import class_errors

_DEVICE_NAME = re.compile(r"(?!-|\.\.?$)[^\s/]+")


class Cable(NamedTuple):
    """A NIC's connection to a Switch, with all that the node needs to know about that Switch."""

    nic: str
    fabric: str
    switch: str
    observed: bool
    """Whether the Switch has `mode: Observe` of its own."""
    held: str = ""
    """Why the Switch cannot be relied on, if it cannot."""


class Nic(NamedTuple):
    name: str
    vendor: Vendor
    fabric: Fabric
    held: str
    """Why the NIC may not be configured. Empty if it may."""
    leaf_differs: str = ""
    """How the NIC's leaf differs from the classes, if the operator has found that it does."""


def cables_by_node(switches: Iterable[Switch]) -> dict[str, list[Cable]]:
    cables = defaultdict(list)
    for switch in switches:
        observed = switch.spec.mode == "Observe"
        for peer in (port.peer for port in switch.spec.ports):
            if peer.node and peer.nic:
                cables[peer.node].append(Cable(peer.nic, switch.spec.fabric, switch.name, observed))
    return cables


def nics_of(node: str, cables: Iterable[Cable], fabrics: Mapping[str, Fabric]) -> list[Nic]:
    """Returns the node's NICs whose vendor Railwright supports. Raises InvalidInput."""
    ours = supported_cables(node, cables, fabrics)
    return [_nic(cable, vendor, fabrics[cable.fabric]) for cable, vendor in ours]


def supported_cables(
    node: str, cables: Iterable[Cable], fabrics: Mapping[str, Fabric]
) -> list[tuple[Cable, Vendor]]:
    """Returns the cables of those NICs, each with its vendor. Raises InvalidInput."""
    vendors = {name: fabric.spec.hosts.vendor_of(node) for name, fabric in fabrics.items()}
    ours = [cable for cable in sorted(cables) if vendors[cable.fabric] != "Other"]
    errors = [*_cable_errors(node, ours)]
    errors += (e for name in sorted({c.fabric for c in ours}) for e in class_errors(fabrics[name]))
    if errors:
        raise InvalidInput(errors)
    return [(cable, vendors[cable.fabric]) for cable in ours]


def _nic(cable: Cable, vendor: Vendor, fabric: Fabric) -> Nic:
    leaves = fabric.status.leaves
    is_current = leaves.observed_generation == fabric.metadata.generation
    difference = leaves.difference_at(cable.switch) if is_current else ""
    held = _hold(cable, fabric)
    if difference and not held:
        held = f"the leaves do not carry the classes of {fabric.ref}"
    return Nic(cable.nic, vendor, fabric, held, difference)


def _cable_errors(node: str, cables: list[Cable]) -> Iterator[FieldError]:
    def error(cable: Cable, problem: str, hint: str, reason: Reason = Reason.INVALID) -> FieldError:
        return FieldError(Ref("Switch", cable.switch), ("spec", "ports"), problem, hint, reason)

    first: dict[str, Cable] = {}
    for cable in cables:
        if not (_DEVICE_NAME.fullmatch(cable.nic) and cable.nic.isprintable()):
            hint = "give its network interface or its RDMA device, such as ens1np0 or mlx5_0"
            yield error(cable, f"{node} can have no NIC named {cable.nic!r}", hint)
        if (other := first.setdefault(cable.nic, cable)) is not cable:
            problem = f"{node} {cable.nic} is also cabled to {other.switch}"
            yield error(cable, problem, "correct one", Reason.DUPLICATE_NIC)


def _hold(cable: Cable, fabric: Fabric) -> str:
    reasons = {
        f"{fabric.ref} is in Observe mode": fabric.spec.mode == "Observe",
        f"{fabric.ref} is suspended": fabric.spec.suspend,
        f"{fabric.ref} has its isolation open": OPEN_LABEL in fabric.metadata.labels,
        f"Switch {cable.switch} is in Observe mode": cable.observed,
    }
    return next((reason for reason, holds in reasons.items() if holds), cable.held)
