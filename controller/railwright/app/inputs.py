"""The resources that a command works on: loaded, checked together, and resolved into claims."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from railwright.api.base import Ref
from railwright.api.fabric import Fabric
from railwright.api.faults import InvalidInput, UserError
from railwright.api.intent import FabricIntent
from railwright.api.kinds import Resources
from railwright.api.loading import Loaded
from railwright.fabric.claims import Claim
from railwright.fabric.inventory import Inventory
from railwright.fabric.topology import Topology


@dataclass(frozen=True)
class Inputs:
    resources: Resources
    topologies: dict[str, Topology]
    claims: dict[str, dict[str, Claim]]
    """By fabric, then by intent."""
    others: Mapping[Ref, dict[str, Any]] = field(repr=False)
    """Objects of other API groups that came along, Secrets among them."""

    def require_fabric(self) -> None:
        if not self.resources.all(Fabric):
            raise UserError("There is no Fabric among the resources; add its file with -f")


def from_files(paths: Iterable[Path]) -> Inputs:
    return checked(Loaded(paths))


def checked(loaded: Loaded) -> Inputs:
    """Raises InvalidInput with every fault at once."""
    inventory = Inventory(loaded.resources)
    intents = loaded.resources.all(FabricIntent)
    claims, intent_faults = inventory.resolve_all(i for i in intents if not i.has_ended)
    faults = [f for f in inventory.faults + intent_faults if not f.follows_from(loaded.faults)]
    if loaded.partial:
        # What seems to be missing may be in the part that could not be read.
        faults = [f for f in faults if not f.reason.startswith(("Unknown", "OneSided"))]
    if any(f.reason == "UnknownFabric" and f.ref and f.ref.kind == "Switch" for f in faults):
        faults = [
            f for f in faults if f.reason not in ("OneSidedLink", "UnknownNic", "UnknownNode")
        ]
    if faults := loaded.faults + [loaded.locate(fault) for fault in faults]:
        raise InvalidInput(faults)
    if not loaded.resources.items:
        raise UserError("There is no Railwright resource in the input; check the paths")
    return Inputs(loaded.resources, inventory.topologies, claims, loaded.others)


def despite_faults(loaded: Loaded) -> Inputs:
    """Whatever could be made out, for a command that only takes rules away."""
    inventory = Inventory(loaded.resources)
    intents = loaded.resources.all(FabricIntent)
    claims, _ = inventory.resolve_all(i for i in intents if not i.has_ended)
    return Inputs(loaded.resources, inventory.topologies, claims, loaded.others)
