"""Compares what a handover costs one leaf on the two isolation back ends.

The seconds are `plan`'s estimate of SONiC's updater. No switch is timed.
"""

from collections import Counter

from railwright.planner.dry_run import DryRun
from railwright.planner.duration import duration_of
from railwright.planner.model import Observed
from railwright.planner.static.compiled import Goal
from tests.fabrics import claim, clos, intent, rendered, topology_of
from tests.planner.samples import with_vrfs

LEAF, PORTS = "leaf-0-0", (1, 8, 64)


def handover(backend, version, ports):
    """Returns the Sets and seconds in which some of a leaf's 64 host ports change tenant."""
    documents = with_vrfs(clos(64, 1, 64, version=version, tuning="Disabled"))
    documents[0]["spec"]["isolation"]["backend"] = backend
    topology, nodes = topology_of(documents), range(ports)
    configs = rendered([*documents, intent("red/before", nodes)])
    found = {name: Observed.at_rest(config) for name, config in configs.items()}
    plan = DryRun(topology, {"after": claim(topology, "blue", nodes)}, found, Goal())
    assert plan.outcome.claim_status("after").reason == "Isolated"
    return Counter(c.switch for c in plan.changes)[LEAF], duration_of(plan).switches[LEAF]


if __name__ == "__main__":
    print("| Ports | " + " | ".join(map(str, PORTS)) + " |")
    for version in ("202605", "202505"):
        for backend in ("Acl", "Vrf"):
            costs = (handover(backend, version, ports) for ports in PORTS)
            cells = (f"{sets} Sets, {seconds:.0f} s" for sets, seconds in costs)
            print(f"| `{backend}`, {version} | " + " | ".join(cells) + " |")
