"""The fabrics that are measured: from `railwright design`, with 16 tenants."""

import subprocess
import sysconfig
from functools import cache
from ipaddress import ip_network
from itertools import starmap
from pathlib import Path

import yaml

from railwright.api.base import API_VERSION
from railwright.topology.claims import Claim

PROGRAMS = Path(sysconfig.get_path("scripts"))
HWSKU = "Arista-7060X6-64PE-B-O128"
FABRIC = "backend"
GPUS_PER_NODE = 8
TENANTS = [f"tenant-{number}" for number in range(16)]
_TENANT_SPACE = ip_network("10.192.0.0/10")
UNPREFIXED = "unprefixed"
"""One more tenant, which is reached at its ports' own addresses."""


def prefixes_of(planes=1):
    """Returns each tenant's prefix. It must span every plane, so more planes fit fewer tenants."""
    subnets = _TENANT_SPACE.subnets(4 - (planes - 1).bit_length())
    return dict(zip(TENANTS, map(str, subnets), strict=False))


PREFIXES = prefixes_of()


@cache
def designed(scratch, gpus, planes=1):
    """Returns a designed fabric's folder. One plane has two tiers up to 8,192 GPUs, then three."""
    out = scratch / (f"design-{gpus}" if planes == 1 else f"design-{gpus}-in-{planes}-planes")
    if not out.exists():
        options = ["--gpus", str(gpus), "--hwsku", HWSKU, "--planes", str(planes), "--out", out]
        subprocess.run(
            [PROGRAMS / "railwright", "design", *options], check=True, stdout=subprocess.DEVNULL
        )
        tenants = [*starmap(_tenant, prefixes_of(planes).items()), _tenant(UNPREFIXED)]
        (out / "fabric/tenants.yaml").write_text(yaml.safe_dump_all(tenants))
    return out / "fabric"


def _tenant(name, prefix=None):
    fabrics = [{"name": FABRIC, "prefixes": [prefix]}] if prefix else []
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
