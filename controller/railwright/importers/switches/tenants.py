"""Drafts a Tenant for each VRF, where a site has already spread its hosts over VRFs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pydantic import TypeAdapter, ValidationError

from railwright.api.base import as_name
from railwright.api.scalars import VrfName
from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.importers.switches.wiring import Wiring
from railwright.manifests.draft import Draft
from railwright.topology.cabling import PortId

_VRF_NAME: TypeAdapter[str] = TypeAdapter(VrfName)
_BACKEND = ("isolation", "backend")


def draft_tenants(fabric: Draft, switches: Sequence[Draft], wiring: Wiring) -> list[Draft]:
    """Sets the Fabric's back end to `Vrf` if hosts are in several VRFs, and drafts the Tenants."""
    vrfs_of: dict[str, set[str]] = defaultdict(set)
    owners: dict[str, str] = {}
    speakers = []
    for switch in switches:
        moved = wiring.surveys[switch.name].in_force.vrf_owners
        for port in (port for port in switch.spec["ports"] if "node" in port["peer"]):
            vrfs_of[port["peer"]["node"]].add(vrf := wiring.vrf(PortId(switch.name, port["name"])))
            owners |= {vrf: moved[port["name"]]} if vrf and port["name"] in moved else {}
            speakers += [port["peer"]["node"]] * port.get("bgp", False)
    in_use = set().union(*vrfs_of.values())
    vrfs = sorted(filter(_is_valid, in_use), key=natural)
    is_spread = bool(vrfs and (owners or len(in_use) > 1))
    if speakers or not is_spread:
        if is_spread:
            why = f"hosts that speak BGP cannot change VRF: {listed(speakers)}"
            fabric.todo(f"hosts stay in {listed(vrfs)}, and a job must keep to one, as {why}")
        elif vrfs:
            fabric.todo(f"every host is in {vrfs[0]}, and stays there: rules separate the tenants")
        fabric.todo("add a Tenant for each team, with its namespaces; no switch knows of them")
        return []
    fabric.spec["isolation"] = {"backend": "Vrf", **fabric.spec["isolation"]}
    fabric.spec["isolation"].pop("allow", None)
    for words in _questions(vrfs, vrfs_of, was_managed=bool(owners)):
        fabric.todo(words, *_BACKEND)
    tenants, names = [], Counter[str]()
    for vrf in vrfs:
        stem = as_name(owners.get(vrf) or vrf.removeprefix("Vrf"), 56).replace(".", "-") or "tenant"
        names[stem] += 1
        nodes = sorted((node for node, own in vrfs_of.items() if own == {vrf}), key=natural)
        name = f"{stem}--{names[stem]}" if names[stem] > 1 else stem
        tenants.append(_tenant(name, {"name": fabric.name, "vrf": vrf, "nodes": nodes}))
    return tenants


def _is_valid(vrf: str) -> bool:
    try:
        return bool(_VRF_NAME.validate_python(vrf))
    except ValidationError:
        return False


def _questions(
    vrfs: list[str], vrfs_of: dict[str, set[str]], *, was_managed: bool
) -> Iterator[str]:
    yield f"confirm that each of {listed(vrfs)} is one tenant's, or remove this and the Tenants"
    yield "confirm that the site carries each VRF to every leaf, and leaks only services into it"
    yield "once it enforces, a port that no tenant has moves to the default VRF and reaches nothing"
    if split := sorted((node for node, own in vrfs_of.items() if len(own) > 1), key=natural):
        yield f"{listed(split)}: a node's ports are in several VRFs, so no Tenant lists it"
    if was_managed:
        yield "Railwright moved these ports; take any address in a tenant's prefix off their lists"


def _tenant(name: str, on_fabric: dict[str, object]) -> Draft:
    draft = Draft("Tenant", name, {"namespaces": [name], "fabrics": [on_fabric]})
    draft.todo("give the team's namespaces; this is guessed from the VRF's name", "namespaces")
    words = (
        "these nodes are in the VRF now, and stay while listed; remove those that jobs may share"
    )
    draft.todo(words, "fabrics")
    return draft
