"""Renders the Multus attachments and nv-ipam pools that address pods in a tenant's prefixes.

A CIDRPool allocates by node, which is what a routed port needs: each node has one subnet, fixed
by its cabling, and the switch's end is its gateway.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from ipaddress import IPv4Interface, IPv6Interface, ip_interface, ip_network
from typing import Any

from railwright.api.base import FieldPath
from railwright.api.errors import FieldError, InvalidInput
from railwright.api.hosts import AttachedNic
from railwright.api.reasons import Reason
from railwright.api.tenant import Tenant
from railwright.common.text import suggest
from railwright.topology.addresses import in_prefix
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology

Manifest = dict[str, Any]

LARGEST_OBJECT = 1_500_000
"""etcd's default limit, less a margin for metadata."""
_RDMA_DEVICE = re.compile(r"mlx5_|bnxt_re|roce[a-z]\d")
_INTERFACE = re.compile(r"[^\s/:]{1,15}")
_ATTACHMENT: FieldPath = ("spec", "hosts", "attachment", "nics")


def tenant_networks(
    tenants: Iterable[Tenant], topologies: Mapping[str, Topology], nodes: Collection[str] = ()
) -> list[Manifest]:
    """Returns the manifests. Raises InvalidInput with an error for each invalid network.

    `nodes` are Kubernetes' names. nv-ipam needs them exactly, and the cabling may lack a domain.
    """
    manifests: dict[tuple[str, str, str], Manifest] = {}
    errors: list[FieldError] = []
    for network in _networks(tenants, topologies, nodes):
        try:
            for manifest in network.manifests():
                metadata = manifest["metadata"]
                key = manifest["kind"], metadata["namespace"], metadata["name"]
                if manifests.setdefault(key, manifest) is not manifest:
                    problem = f"two NICs would share the {key[0]} {key[2]}"
                    raise network.error(problem, f"rename {network.nic}")
        except InvalidInput as error:
            errors += error.errors
    if errors:
        raise InvalidInput(dict.fromkeys(errors))
    return list(manifests.values())


def _networks(
    tenants: Iterable[Tenant], topologies: Mapping[str, Topology], nodes: Collection[str]
) -> Iterator["_Network"]:
    for topology in topologies.values():
        _require_known_nics(topology)
    for tenant in tenants:
        for index, own in enumerate(tenant.spec.fabrics):
            if own.prefixes:
                topology = topologies[own.name]
                names = _by_cabled_name(nodes, topology)
                by_nic: dict[str, dict[str, PortId]] = defaultdict(dict)
                for node, ports in sorted(topology.nodes.items()):
                    for port in ports:
                        by_nic[topology.ports[port].peer.nic or ""][names.get(node, node)] = port
                for nic in sorted(by_nic):
                    yield _Network(tenant, index, topology, nic, by_nic[nic])


def _require_known_nics(topology: Topology) -> None:
    cabled = {port.peer.nic for port in topology.ports.values() if port.peer.nic}
    for index, nic in enumerate(topology.fabric.spec.hosts.attachment.nics):
        if nic.name not in cabled:
            problem = f"no Switch is cabled to a NIC {nic.name}"
            path = (*_ATTACHMENT, index, "name")
            hint = suggest(nic.name, sorted(cabled), "remove it")
            error = FieldError(topology.fabric.ref, path, problem, hint, Reason.UNKNOWN_NIC)
            raise InvalidInput([error])


def _by_cabled_name(nodes: Collection[str], topology: Topology) -> dict[str, str]:
    """Maps each cabled name to its Kubernetes node. An exact match sorts last, and so wins."""
    in_order = sorted(nodes, key=lambda node: (node in topology.nodes, node))
    return {found: node for node in in_order if (found := topology.node_names.find(node))}


@dataclass(frozen=True)
class _Network:
    """One tenant's addresses on the NICs of one name."""

    tenant: Tenant
    index: int
    topology: Topology
    nic: str
    ports: dict[str, PortId]
    """The switch port of each node."""

    @property
    def name(self) -> str:
        """The attachment's name, which Multus requires to be a DNS label."""
        name = f"{self.topology.fabric.name}-{self.nic}".lower()
        return re.sub("[^a-z0-9]+", "-", name).strip("-")

    def error(self, problem: str, hint: str) -> InvalidInput:
        path = ("spec", "fabrics", self.index, "prefixes")
        return InvalidInput([FieldError(self.tenant.ref, path, problem, hint)])

    def manifests(self) -> Iterator[Manifest]:
        if len(f"{self.tenant.name}.{self.name}.v4") > 253 or len(self.name) > 63:
            hint = "shorten the name of the Fabric, the NIC or the Tenant"
            raise self.error(f"the names that follow from {self.name} are too long", hint)
        pools = [self._pool(prefix) for prefix in self.tenant.spec.fabrics[self.index].prefixes]
        yield from pools
        plugin, annotations = self._plugin()
        names = ",".join(pool["metadata"]["name"] for pool in pools)
        ipam = {"type": "nv-ipam", "poolType": "cidrpool", "poolName": names}
        # Every NIC has a route to the whole prefix, so `sbr` chooses by source address.
        plugins = [plugin | {"ipam": ipam}, {"type": "sbr"}]
        config = {"cniVersion": "0.3.1", "name": self.name, "plugins": plugins}
        for namespace in dict.fromkeys(self.tenant.spec.namespaces):
            yield {
                "apiVersion": "k8s.cni.cncf.io/v1",
                "kind": "NetworkAttachmentDefinition",
                "metadata": self._metadata(self.name, namespace) | annotations,
                "spec": {"config": json.dumps(config)},
            }

    def _metadata(self, name: str, namespace: str) -> Manifest:
        labels = {"railwright.dev/tenant-network": "true"}
        return {"name": name, "namespace": namespace, "labels": labels}

    def _plugin(self) -> tuple[Manifest, Manifest]:
        """Returns the CNI plugin's configuration, and the metadata that it needs."""
        fabric = self.topology.fabric
        attachment = fabric.spec.hosts.attachment
        nic = next((n for n in attachment.nics if n.name == self.nic), AttachedNic(name=self.nic))
        if attachment.plugin == "Sriov":
            if nic.resource:
                annotations = {"k8s.v1.cni.cncf.io/resourceName": nic.resource}
                return {"type": "sriov"}, {"annotations": annotations}
            problem, field = f"Sriov needs a resource for {nic.name}", "resource"
        else:
            master = nic.interface or nic.name
            if _INTERFACE.fullmatch(master) and (nic.interface or not _RDMA_DEVICE.match(master)):
                return {"type": "macvlan", "master": master, "mode": "bridge"}, {}
            problem = f"Macvlan needs a network interface, which {master} is not"
            field = "interface"
        hint = f"add {{name: {nic.name}, {field}: ...}}"
        raise InvalidInput([FieldError(fabric.ref, _ATTACHMENT, problem, hint)])

    def _pool(self, prefix: str) -> Manifest:
        gateways = {node: self._gateway(port, prefix) for node, port in self.ports.items()}
        lengths = {gateway.network.prefixlen: node for node, gateway in gateways.items()}
        if len(lengths) > 1:
            sizes = " and ".join(f"/{length} on {node}" for length, node in lengths.items())
            problem = f"{self.nic} has {sizes}, but an nv-ipam pool has subnets of one size"
            raise self.error(problem, "renumber those ports alike")
        first = next(iter(gateways.values()))
        allocations = [
            {"nodeName": node, "prefix": str(gateway.network), "gateway": str(gateway.ip)}
            for node, gateway in gateways.items()
        ]
        # Without a selector, nv-ipam would invent subnets for other nodes. A term names only one.
        terms = [
            {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
            for node in gateways
        ]
        spec = {
            "cidr": prefix,
            "perNodeNetworkPrefix": first.network.prefixlen,
            # Routes need an index, although each allocation's own gateway overrides it.
            "gatewayIndex": 1,
            "routes": [{"dst": prefix}],
            "staticAllocations": allocations,
            "nodeSelector": {"nodeSelectorTerms": terms},
        }
        # The pool's status will list the allocations again.
        if len(json.dumps([spec, allocations], separators=(",", ":"))) > LARGEST_OBJECT:
            problem = f"a pool for {self.nic} of {len(gateways):,} nodes is more than etcd stores"
            raise self.error(problem, "give each block of nodes its own names for its NICs")
        name = f"{self.tenant.name}.{self.name}.v{first.version}"
        namespace = self.topology.fabric.spec.hosts.attachment.ipam_namespace
        return {
            "apiVersion": "nv-ipam.nvidia.com/v1alpha1",
            "kind": "CIDRPool",
            "metadata": self._metadata(name, namespace),
            "spec": spec,
        }

    def _gateway(self, port: PortId, prefix: str) -> IPv4Interface | IPv6Interface:
        """Returns the switch's address in the prefix."""
        version, where = ip_network(prefix).version, self.topology.describe(port)
        own = [a for a in self.topology.ports[port].addresses if ip_interface(a).version == version]
        if len(own) != 1:
            problem = f"{where} has {len(own)} IPv{version} addresses, but a pod has one gateway"
            raise self.error(problem, "give the port exactly one")
        return ip_interface(in_prefix(own[0], prefix))
