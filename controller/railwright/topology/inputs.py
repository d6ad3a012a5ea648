"""The resources that a command works on: loaded, checked together, and resolved into claims."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from railwright.api.base import Ref
from railwright.api.errors import FieldError, InvalidInput
from railwright.api.fabric import Fabric
from railwright.api.intent import FabricIntent
from railwright.api.kinds import Resources
from railwright.api.reasons import Reason
from railwright.common.errors import UserError
from railwright.common.garbage import uncollected
from railwright.manifests.loading import Loaded
from railwright.topology.claims import Claim
from railwright.topology.inventory import Inventory
from railwright.topology.macsec import key_from
from railwright.topology.topology import Topology


class ClusterObjects(Loaded):
    """Objects read from a cluster, where any tenant's pods can cause a derived intent."""

    def __init__(self) -> None:
        super().__init__()
        self.unread_secrets: dict[Ref, str] = {}


@dataclass(frozen=True)
class Inputs:
    resources: Resources
    topologies: dict[str, Topology]
    claims: dict[str, dict[str, Claim]]
    """By fabric, then by intent."""
    others: Mapping[Ref, dict[str, Any]] = field(repr=False)
    """Objects of other API groups in the input, including Secrets."""
    unread_secrets: Mapping[Ref, str] = field(default_factory=dict)
    """The Secrets that could not be read from the cluster, each with the reason."""
    tolerated: Sequence[FieldError] = ()
    """The errors of a cluster's derived intents, which no edit of a resource can fix."""

    def require_fabric(self) -> None:
        if not self.resources.all(Fabric):
            raise UserError("There is no Fabric among the resources; add its file with -f")


def from_files(paths: Iterable[Path]) -> Inputs:
    with uncollected():
        return checked(Loaded(paths))


def checked(loaded: Loaded) -> Inputs:
    """Checks the resources together. Raises InvalidInput with every error at once."""
    inventory = Inventory(loaded.resources)
    running = (intent for intent in loaded.resources.all(FabricIntent) if not intent.has_ended)
    is_cluster = isinstance(loaded, ClusterObjects)
    claims, intent_errors = inventory.resolve_all(running, settle=is_cluster)
    errors = [e for e in inventory.errors + intent_errors if not e.follows_from(loaded.errors)]
    if loaded.partial:
        # What seems to be missing may be in the part that could not be read.
        errors = [e for e in errors if not e.reason.startswith(("Unknown", "OneSided"))]
    if any(e.reason == Reason.UNKNOWN_FABRIC and e.ref and e.ref.kind == "Switch" for e in errors):
        consequences = (Reason.ONE_SIDED_LINK, Reason.UNKNOWN_NIC, Reason.UNKNOWN_NODE)
        errors = [e for e in errors if e.reason not in consequences]
    errors = loaded.errors + [loaded.locate(error) for error in errors]
    if not all(is_cluster and _is_derived(error.ref, loaded.resources) for error in errors):
        raise InvalidInput(errors)
    if not loaded.resources.items:
        raise UserError("There is no Railwright resource in the input; check the paths")
    return replace(_inputs(loaded, inventory, claims), tolerated=errors)


def despite_errors(loaded: Loaded) -> Inputs:
    """Returns whatever could be resolved, for a command that only removes rules."""
    inventory = Inventory(loaded.resources)
    intents = loaded.resources.all(FabricIntent)
    claims, _ = inventory.resolve_all(i for i in intents if not i.has_ended)
    return _inputs(loaded, inventory, claims)


def _is_derived(ref: Ref | None, resources: Resources) -> bool:
    if not ref or ref.kind != "FabricIntent" or ref in resources.broken:
        return False
    intent = resources.items.get(ref)
    # An absent intent is a static claim that no operator has created yet.
    return not isinstance(intent, FabricIntent) or intent.follows_a_scheduler


def _inputs(loaded: Loaded, inventory: Inventory, claims: dict[str, dict[str, Claim]]) -> Inputs:
    unread = loaded.unread_secrets if isinstance(loaded, ClusterObjects) else {}
    topologies = {n: _with_key(t, loaded.others, unread) for n, t in inventory.topologies.items()}
    return Inputs(loaded.resources, topologies, claims, loaded.others, unread)


def _with_key(
    topology: Topology, others: Mapping[Ref, dict[str, Any]], unread: Mapping[Ref, str]
) -> Topology:
    if not (macsec := topology.fabric.spec.long_haul.macsec):
        return topology
    if (ref := macsec.secret_ref.ref) in others:
        return topology.with_macsec_key(key_from(others[ref], macsec))
    if ref in unread:
        return topology.with_macsec_key(f"{ref} cannot be read: {unread[ref]}")
    return topology.with_macsec_key(f"{ref} is not in the input; add its file with -f")
