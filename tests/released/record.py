"""Runs a release's `apply` against its twins, and keeps what that leaves. See make.py.

Its imports are the release's modules, so they must not follow a move or a rename in this tree.
"""

import asyncio
import gzip
import json
import subprocess
import sys
from ipaddress import ip_interface
from pathlib import Path

from railwright.app.twins import running_twins
from railwright.kube.secrets import ClusterShelf

import railwright
from tests.fabrics import clos, intent, load, spec_of, write
from tests.plan.samples import ALLOW, BLUE, RED, RED6, compact, with_prefixes

CASES = {
    "ipv4": {},
    "dual": {"ipv6": True},
    "allow": {"ipv6": True, "isolation": {"allow": ALLOW}},
    "prefixes": {"ipv6": True},
    "audit": {"ipv6": True, "mode": "Audit"},
    "ipv4-202505": {"version": "202505"},
    "ipv6-links": {"ipv6": True},
    "ipv6-links-202505": {"ipv6": True, "version": "202505"},
}
# The history names the user and the host.
COMMAND = """
import getpass, socket
getpass.getuser, socket.gethostname = lambda: "admin", lambda: "workstation"
from railwright.cli.main import app
app()
"""


def with_ipv6_links(documents):
    """On the links between switches, and the loopbacks."""
    for spec in (document["spec"] for document in documents if document["kind"] == "Switch"):
        links = (port["addresses"] for port in spec["ports"] if "switch" in port["peer"])
        for addresses in (spec["loopbacks"], *links):
            four = ip_interface(addresses[0])
            _, block, _, last = four.ip.packed
            addresses.append(f"fd01:{block + 1:x}::{last + 2:x}/{96 + four.network.prefixlen}")
    return documents


def fabric(case):
    documents = clos(nodes=6, rails=1, per_leaf=3, spines=2, **CASES[case])
    addresses = ["192.0.2.1/24", *["2001:db8:5::1/64"] * CASES[case].get("ipv6", False)]
    storage = {"name": "Ethernet8", "addresses": addresses, "peer": {"external": "storage"}}
    spec_of(documents, "spine-0")["ports"].append(storage)
    if case.startswith("ipv6-links"):
        with_ipv6_links(documents)
    if case == "prefixes":
        with_prefixes(documents, red=[RED, RED6], blue=BLUE)
    jobs = {"red/train": [0, 3], "blue/serve": [1, 4]}
    return [*documents, *(intent(key, nodes, profile="brisk") for key, nodes in jobs.items())]


def earlier(case):
    """The fabric before a base rollout."""
    documents = fabric(case)
    rdma, notices = spec_of(documents, "f")["classes"]
    rdma["weight"], notices["pfcPriority"] = 70, 5
    return documents


def without_isolation(config):
    schedulers = {k: v for k, v in config["SCHEDULER"].items() if not k.startswith("RW_FENCE")}
    kept = {table: entries for table, entries in config.items() if not table.startswith("ACL_")}
    return kept | {"SCHEDULER": schedulers}


async def apply(documents, manifests, state):
    """`manifests` say where the twins are, and how to log in."""
    reached = json.loads(json.dumps(documents))
    for document in reached:
        if field := {"Fabric": "credentials", "Switch": "management"}.get(document["kind"]):
            document["spec"][field] = spec_of(manifests, document["metadata"]["name"])[field]
    path = write(Path("applied.yaml"), [manifests[0], *reached])
    arguments = ["apply", "-f", path, "--state", state, "--allow-disruption"]
    await asyncio.to_thread(subprocess.run, [sys.executable, "-c", COMMAND, *arguments], check=True)


class _Cluster(list):
    async def apply(self, _, secret):
        self.append({"apiVersion": "v1", "kind": "Secret", **secret})


async def secrets_of(state):
    secrets = _Cluster()
    for name, content in state.items():
        switch, document, _ = name.split(".")
        await ClusterShelf(secrets, "railwright-system").write(switch, document, content.encode())
    return secrets


async def record(case):
    folder = Path(f"state-{case}")
    bare = [document for document in earlier(case) if document["kind"] != "FabricIntent"]
    start = {name: without_isolation(config) for name, config in compact(bare).items()}
    async with running_twins(load(bare), start) as twins:
        await apply(earlier(case), twins.manifests, folder)
        await apply(fabric(case), twins.manifests, folder)
        configs = {name: twin.config for name, twin in twins.server.switches.items()}
    state = {path.name: path.read_text() for path in sorted(folder.glob("*.json"))}
    secrets = await secrets_of(state) if case == "ipv4" else []
    return {"documents": fabric(case), "configs": configs, "state": state, "secrets": secrets}


if __name__ == "__main__":
    assert Path(railwright.__file__).is_relative_to(Path.cwd()), "run make.py instead"
    for name in sys.argv[2:] or CASES:
        text = json.dumps(asyncio.run(record(name)), separators=(",", ":"))
        Path(sys.argv[1], f"{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
