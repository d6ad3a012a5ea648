"""Renders the Multus attachments and nv-ipam pools that address pods in a tenant's prefixes.

A CIDRPool allocates by node, which is what a routed port needs: each node has one subnet, fixed
by its cabling, and the switch's end is its gateway.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from ipaddress import ip_interface
from typing import Any, NamedTuple

from railwright.api.base import FieldPath
from railwright.api.errors import FieldError, InvalidInput
from railwright.api.fabric import Fabric
from railwright.api.hosts import AttachedNic
from railwright.api.reasons import Reason
from railwright.api.tenant import Tenant
from railwright.common.text import suggest
from railwright.topology.addresses import Span, in_prefix, subnet
from railwright.topology.cabling import PortId
from railwright.topology.owners import owner_for
from railwright.topology.topology import Topology

Manifest = dict[str, Any]

LARGEST_OBJECT = 1_500_000
"""etcd's default limit, less a margin for metadata."""
_MOST_ADDRESS_BYTES = 2 * (43 + 39)
"""A node's IPv6 subnet and gateway, in a pool's spec and in its status."""
_MOST_OTHER_BYTES = 1_000
_RDMA_DEVICE = re.compile(r"mlx5_|bnxt_re|roce[a-z]\d")
_INTERFACE = re.compile(r"[^\s/:]{1,15}")
_ATTACHMENT: FieldPath = ("spec", "hosts", "attachment", "nics")


class Planned(NamedTuple):
    """A manifest whose spec is written on demand."""

    head: Manifest
    spec: Callable[[], Manifest]


def tenant_networks(
    tenants: Iterable[Tenant], topologies: Mapping[str, Topology], nodes: Collection[str] = ()
) -> list[Manifest]:
    """Returns the manifests. Raises InvalidInput with an error for each invalid network.

    `nodes` are Kubernetes' names. nv-ipam needs them exactly, and the cabling may lack a domain.
    """
    return [head | {"spec": spec()} for head, spec in planned_networks(tenants, topologies, nodes)]


def planned_networks(
    tenants: Iterable[Tenant], topologies: Mapping[str, Topology], nodes: Collection[str] = ()
) -> list[Planned]:
    """Raises what `tenant_networks` does, without the work of allocating every node's subnet."""
    planned: dict[tuple[str, str, str], Planned] = {}
    errors: list[FieldError] = []
    for network in _networks(tenants, topologies, nodes):
        try:
            for manifest in network.manifests():
                metadata = manifest.head["metadata"]
                key = manifest.head["kind"], metadata["namespace"], metadata["name"]
                if planned.setdefault(key, manifest) is not manifest:
                    problem = f"two NICs would share the {key[0]} {key[2]}"
                    raise network.error(problem, f"rename {network.nics.name}")
        except InvalidInput as error:
            errors += error.errors
    if errors:
        raise InvalidInput(dict.fromkeys(errors))
    return list(planned.values())


def _networks(
    tenants: Iterable[Tenant], topologies: Mapping[str, Topology], nodes: Collection[str]
) -> Iterator["_Network"]:
    for topology in topologies.values():
        _require_known_nics(topology)
    nics_in = cache(lambda fabric: _nics_by_name(topologies[fabric], nodes))
    for tenant in tenants:
        for index, own in enumerate(tenant.spec.fabrics):
            if own.prefixes:
                usable = _usable(topologies[own.name], tenant, nics_in(own.name))
                yield from (_Network(tenant, index, nics) for nics in usable)


def _usable(topology: Topology, tenant: Tenant, found: list["_Nics"]) -> list["_Nics"]:
    """A prefix that is too small for every node may still hold the tenant's dedicated ones."""
    dedicated = tenant.spec.on(topology.fabric.name).nodes
    if not dedicated or owner_for(tenant.name) not in topology.small_prefixes:
        return found
    own = {port for node in dedicated for port in topology.ports_of(node)}
    kept = ({node: port for node, port in nics.ports.items() if port in own} for nics in found)
    return [replace(nics, ports=ports) for nics, ports in zip(found, kept, strict=True) if ports]


def _nics_by_name(topology: Topology, nodes: Collection[str]) -> list["_Nics"]:
    names = _by_cabled_name(nodes, topology)
    by_nic: dict[str, dict[str, PortId]] = defaultdict(dict)
    for node, ports in sorted(topology.nodes.items()):
        for port in ports:
            by_nic[topology.ports[port].peer.nic or ""][names.get(node, node)] = port
    return [_Nics(topology, nic, by_nic[nic]) for nic in sorted(by_nic)]


def _require_known_nics(topology: Topology) -> None:
    if not (attached := topology.fabric.spec.hosts.attachment.nics):
        return
    cabled = {port.peer.nic for port in topology.ports.values() if port.peer.nic}
    for index, nic in enumerate(attached):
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
class _Nics:
    """A fabric's NICs of one name, with what is the same for every tenant."""

    topology: Topology
    name: str
    ports: dict[str, PortId]
    """The switch port of each node."""

    def _addresses(self, version: int) -> dict[str, list[str]]:
        ports, is_ipv6 = self.topology.ports, version == 6
        return {
            node: [address for address in ports[port].addresses if (":" in address) == is_ipv6]
            for node, port in self.ports.items()
        }

    @cached_property
    def why_no_pool(self) -> dict[int, tuple[str, str] | None]:
        """For each IP version, the problem and hint if one pool cannot describe the ports."""
        return {version: self._why_no_pool(version) for version in (4, 6)}

    def _why_no_pool(self, version: int) -> tuple[str, str] | None:
        lengths = {}
        for node, own in self._addresses(version).items():
            port = self.topology.ports[self.ports[node]]
            if port.routed_by != port.name:
                place = f"{self.topology.describe(self.ports[node])} is on {port.routed_by}"
                return f"{place}, but a pod is attached to the NIC itself", "route the port"
            if len(own) != 1:
                has = f"{self.topology.describe(self.ports[node])} has {len(own)} IPv{version}"
                return f"{has} addresses, but a pod has one gateway", "give the port exactly one"
            lengths[own[0].partition("/")[2]] = node
        if len(lengths) == 1:
            return None
        sizes = " and ".join(f"/{length} on {node}" for length, node in lengths.items())
        problem = f"{self.name} has {sizes}, but an nv-ipam pool has subnets of one size"
        return problem, "renumber those ports alike"

    def sharing_in(self, prefix: Span) -> str:
        """Names two nodes that would have one subnet in the prefix, which nv-ipam refuses."""
        first: dict[Span, str] = {}
        for node, (own,) in self._addresses(prefix.version).items():
            moved = subnet(own).moved_into(prefix)
            if (other := first.setdefault(moved, node)) != node:
                return f"{self.name} would have {moved} on both {other} and {node}"
        return ""

    @cached_property
    def least_pool_bytes(self) -> int:
        """The size of a pool without its addresses."""
        blank = {"nodeName": "", "prefix": "", "gateway": ""}
        per_node = _stored_bytes(_by_node([blank] * 2)) - _stored_bytes(_by_node([blank]))
        return sum(per_node + 3 * len(node) for node in self.ports)

    def pool_spec(self, prefix: str) -> Manifest:
        """Returns a CIDRPool's spec. A node's gateway is its switch's address in the prefix."""
        addresses = self._addresses(subnet(prefix).version).items()
        gateways = {node: ip_interface(in_prefix(own, prefix)) for node, (own,) in addresses}
        allocations = [
            {"nodeName": node, "prefix": str(gateway.network), "gateway": str(gateway.ip)}
            for node, gateway in gateways.items()
        ]
        return {
            "cidr": prefix,
            "perNodeNetworkPrefix": next(iter(gateways.values())).network.prefixlen,
            # Routes need an index, although each allocation's own gateway overrides it.
            "gatewayIndex": 1,
            "routes": [{"dst": prefix}],
            **_by_node(allocations),
        }


@dataclass(frozen=True)
class _Network:
    """One tenant's addresses on the NICs of one name."""

    tenant: Tenant
    index: int
    nics: _Nics

    @property
    def fabric(self) -> Fabric:
        return self.nics.topology.fabric

    @property
    def name(self) -> str:
        """The attachment's name, which Multus requires to be a DNS label."""
        name = f"{self.fabric.name}-{self.nics.name}".lower()
        return re.sub("[^a-z0-9]+", "-", name).strip("-")

    def error(self, problem: str, hint: str, reason: Reason = Reason.INVALID) -> InvalidInput:
        path = ("spec", "fabrics", self.index, "prefixes")
        return InvalidInput([FieldError(self.tenant.ref, path, problem, hint, reason)])

    def manifests(self) -> Iterator[Planned]:
        if len(f"{self.tenant.name}.{self.name}.v4") > 253 or len(self.name) > 63:
            hint = "shorten the name of the Fabric, the NIC or the Tenant"
            raise self.error(f"the names that follow from {self.name} are too long", hint)
        prefixes = self.tenant.spec.fabrics[self.index].prefixes
        pools = [Planned(self._pool(p), partial(self.nics.pool_spec, p)) for p in prefixes]
        yield from pools
        plugin, annotations = self._plugin()
        names = ",".join(pool.head["metadata"]["name"] for pool in pools)
        ipam = {"type": "nv-ipam", "poolType": "cidrpool", "poolName": names}
        # Every NIC has a route to the whole prefix, so `sbr` chooses by source address.
        plugins = [plugin | {"ipam": ipam}, {"type": "sbr"}]
        config = {"cniVersion": "0.3.1", "name": self.name, "plugins": plugins}
        for namespace in dict.fromkeys(self.tenant.spec.namespaces):
            head = {
                "apiVersion": "k8s.cni.cncf.io/v1",
                "kind": "NetworkAttachmentDefinition",
                "metadata": self._metadata(self.name, namespace) | annotations,
            }
            yield Planned(head, lambda: {"config": json.dumps(config)})

    def _metadata(self, name: str, namespace: str) -> Manifest:
        labels = {"railwright.dev/tenant-network": "true"}
        return {"name": name, "namespace": namespace, "labels": labels}

    def _plugin(self) -> tuple[Manifest, Manifest]:
        """Returns the CNI plugin's configuration, and the metadata that it needs."""
        fabric, name = self.fabric, self.nics.name
        attachment = fabric.spec.hosts.attachment
        nic = next((n for n in attachment.nics if n.name == name), AttachedNic(name=name))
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
        """Returns a CIDRPool without its spec, having checked that the spec can be written."""
        version = subnet(prefix).version
        if refusal := self.nics.why_no_pool[version]:
            raise self.error(*refusal)
        small = self.nics.topology.small_prefixes.get(owner_for(self.tenant.name), ())
        if subnet(prefix) in small and (shared := self.nics.sharing_in(subnet(prefix))):
            hint = "use a larger prefix, or give the Tenant nodes that do not clash"
            problem = f"{shared}, and a pool has each subnet once"
            raise self.error(problem, hint, Reason.PREFIX_IN_USE)
        if self._is_too_large(prefix):
            nodes = len(self.nics.ports)
            problem = f"a pool for {self.nics.name} of {nodes:,} nodes is more than etcd stores"
            raise self.error(problem, "give each block of nodes its own names for its NICs")
        name = f"{self.tenant.name}.{self.name}.v{version}"
        namespace = self.fabric.spec.hosts.attachment.ipam_namespace
        return {
            "apiVersion": "nv-ipam.nvidia.com/v1alpha1",
            "kind": "CIDRPool",
            "metadata": self._metadata(name, namespace),
        }

    def _is_too_large(self, prefix: str) -> bool:
        """Measures the pool only near the limit, where the addresses' lengths decide."""
        least = self.nics.least_pool_bytes
        most = least + _MOST_ADDRESS_BYTES * len(self.nics.ports) + _MOST_OTHER_BYTES
        if least <= LARGEST_OBJECT < most:
            return _stored_bytes(self.nics.pool_spec(prefix)) > LARGEST_OBJECT
        return least > LARGEST_OBJECT


def _by_node(allocations: list[Manifest]) -> Manifest:
    """Returns the part of a pool's spec that grows with its nodes."""
    # Without a selector, nv-ipam would invent subnets for other nodes. A term names only one.
    terms = [
        {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [a["nodeName"]]}]}
        for a in allocations
    ]
    return {"staticAllocations": allocations, "nodeSelector": {"nodeSelectorTerms": terms}}


def _stored_bytes(spec: Manifest) -> int:
    """Returns a pool's size, in which the status lists the allocations again."""
    return len(json.dumps([spec, spec["staticAllocations"]], separators=(",", ":")))
