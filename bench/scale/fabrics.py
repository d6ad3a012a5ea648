"""The fabrics that are measured: from `railwright design`, with 16 tenants."""

import subprocess
import sysconfig
from functools import cache
from ipaddress import ip_network
from pathlib import Path

import yaml

from railwright.api.base import API_VERSION
from railwright.topology.claims import Claim

PROGRAMS = Path(sysconfig.get_path("scripts"))
HWSKU = "Arista-7060X6-64PE-B-O128"
FABRIC = "backend"
GPUS_PER_NODE = 8
TENANTS = [f"tenant-{number}" for number in range(16)]
PREFIXES = dict(zip(TENANTS, map(str, ip_network("10.192.0.0/10").subnets(4)), strict=True))
UNPREFIXED = "unprefixed"
"""One more tenant, which is reached at its ports' own addresses."""


@cache
def designed(scratch, gpus):
    """Returns the folder of a designed fabric: two tiers up to 8,192 GPUs, and three above."""
    out = scratch / f"design-{gpus}"
    if not out.exists():
        options = ["--gpus", str(gpus), "--hwsku", HWSKU, "--planes", "1", "--out", out]
        subprocess.run(
            [PROGRAMS / "railwright", "design", *options], check=True, stdout=subprocess.DEVNULL
        )
        (out / "fabric/tenants.yaml").write_text(
            yaml.safe_dump_all(map(_tenant, [*TENANTS, UNPREFIXED]))
        )
    return out / "fabric"


def _tenant(name):
    fabrics = [{"name": FABRIC, "prefixes": [PREFIXES[name]]}] if name in PREFIXES else []
    spec = {"namespaces": [name], "profiles": ["training"], "fabrics": fabrics}
    return {"apiVersion": API_VERSION, "kind": "Tenant", "metadata": {"name": name}, "spec": spec}


def claim_of(topology, tenant, nodes):
    return Claim(tenant, frozenset(port for node in nodes for port in topology.nodes[node]))


def filled(topology, nodes, tenants=TENANTS, job_nodes=32):
    """Returns claims that fill these nodes, with the tenants taking turns."""
    starts = enumerate(range(0, len(nodes), job_nodes))
    return {
        f"job-{n}": claim_of(topology, tenants[n % len(tenants)], nodes[first : first + job_nodes])
        for n, first in starts
    }
