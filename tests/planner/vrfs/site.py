"""A fabric whose site provides the VRFs, on twins."""

from railwright.planner.render import render
from tests.fabrics import ADOPTED, clos, load, stock
from tests.planner.rig import Rig
from tests.planner.samples import with_vrfs

A, B = "leaf-0-0", "leaf-1-0"
VRFS = {"VrfRed": {}, "VrfBlue": {}}


def external(backend="Vrf", *, prefixes=(), **fabric):
    documents = with_vrfs(clos(**{"rails": 1, **ADOPTED, **fabric}), **dict(prefixes))
    documents[0]["spec"]["isolation"]["backend"] = backend
    return documents


def site_configs(**fabric):
    return {n: config | {"VRF": dict(VRFS)} for n, config in stock(clos(rails=1, **fabric)).items()}


def in_the_sites_vrfs():
    configs = site_configs()
    for port, vrf in (("Ethernet0", "VrfRed"), ("Ethernet4", "VrfRed"), ("Ethernet8", "VrfBlue")):
        configs[A]["INTERFACE"][port] = {"vrf_name": vrf}
    return configs


def enforcing(documents=None, configs=None, **planner):
    rig = Rig(documents or external(), configs or site_configs(), **planner)
    rig.converge()
    return rig


def rendered_with(documents, configs):
    inputs = load(documents)
    return dict(render(inputs.topologies["f"], inputs.claims["f"], configs))


def places(rig, leaf):
    """The VRF of each host port, as the kernel has it."""
    found = rig.planner.views[leaf].vrfs.reported
    ports = (port.name for port in rig.topology.host_ports(leaf))
    return [found.vrfs.get(port) if found else "" for port in ports]


def addresses(rig, leaf, port):
    return {key.partition("|")[2] for key in rig.configs[leaf]["INTERFACE"] if f"{port}|" in key}
