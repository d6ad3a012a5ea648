"""Traffic between busy nodes and the external peers, in a class of its own."""

import numpy as np

from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.predict.forwarding import Forwarding, sums
from railwright.predict.results import Assumptions
from railwright.predict.sharing import OfferedLoad
from railwright.predict.wiring import Floats, Ints, Wiring

_USUAL_CLASS = "storage"


def storage_rates(wiring: Wiring, assumptions: Assumptions) -> dict[int, float]:
    """Returns each node's storage traffic in Gb/s each way, by priority."""
    fabric = wiring.topology.fabric
    if not wiring.externals:
        return {}
    classes = {c.name: c for c in fabric.spec.classes}
    rates = {name: c.external_gbps for name, c in classes.items() if c.external_gbps}
    if assumptions.storage_gbps is not None:
        name = assumptions.storage_class or next(iter(rates), _USUAL_CLASS)
        if assumptions.storage_gbps and name not in classes:
            remedy = f"name one with --storage-class: {listed(classes, 7) or 'it has none yet'}"
            remedy = suggest(name, classes, remedy)
            raise UserError(f"Fabric {fabric.name} has no class {name} for storage; {remedy}")
        rates[name] = assumptions.storage_gbps
    return {classes[name].pfc_priority: gbps for name, gbps in rates.items() if gbps}


def storage_offers(
    forwarding: Forwarding, busy: Ints, rates: dict[int, float]
) -> list[OfferedLoad]:
    """Returns the storage load, spread evenly because it has many independent connections."""
    load = _load(forwarding, busy[forwarding.is_up[2 * busy]])
    links = np.flatnonzero(load)
    if not len(links):
        return []
    ends = links[links < 2 * len(forwarding.wiring.end_of)]
    most = float((forwarding.wiring.capacity(ends) / load[ends]).min())
    sent = {priority: load[None, links] * min(gbps, most) for priority, gbps in rates.items()}
    return [OfferedLoad(priority, links, gbps, gbps, gbps[0]) for priority, gbps in sent.items()]


def _load(forwarding: Forwarding, cables: Ints) -> Floats:
    """Returns link loads for 1 Gb/s per node, over its ports in planes with an external peer."""
    wiring, load = forwarding.wiring, np.zeros(len(forwarding.wiring))
    planes = np.array([box.spec.plane for box in wiring.boxes])
    peers = np.array([c for c in wiring.externals if forwarding.is_up[2 * c]], np.intp)
    cables = cables[np.isin(planes[wiring.leaves(cables)], planes[wiring.leaves(peers)])]
    nodes = [wiring.topology.ports[wiring.ports[2 * c]].peer.node or "" for c in cables.tolist()]
    _, node_of, ports = np.unique(nodes, return_inverse=True, return_counts=True)
    load[2 * cables] = load[2 * cables + 1] = 1 / ports[node_of]
    by_leaf = sums(wiring.leaves(cables), load[2 * cables], len(planes))
    for plane in np.unique(planes[by_leaf > 0]):
        own = np.where(planes == plane, by_leaf, 0)
        served = peers[planes[wiring.leaves(peers)] == plane]
        shares = wiring.gbps[2 * served] / wiring.gbps[2 * served].sum()
        load[2 * served] = load[2 * served + 1] = own.sum() * shares
        by_box = sums(wiring.leaves(served), shares, len(planes))
        volumes = np.outer(own, by_box)
        np.fill_diagonal(volumes, 0)
        sources, targets = np.nonzero(volumes + volumes.T)
        load += forwarding.spread(sources, targets, (volumes + volumes.T)[sources, targets])
    return load
