"""`host networks`."""

import json

import pytest
import yaml

from railwright.api.errors import InvalidInput
from railwright.api.tenant import Tenant
from railwright.hosts import networks
from tests.compiler.vrf_lite.fabrics import with_vrfs
from tests.fabrics import clos, load, spec_of
from tests.shared import SHARED, needs_shared

NAD = "NetworkAttachmentDefinition"


def prefixed(*prefixes, attachment=None, **shape):
    documents = clos(nodes=2, hosts={"attachment": attachment or {}}, **shape)
    fabrics = [{"name": "f", "prefixes": list(prefixes) or ["10.200.0.0/16"]}]
    spec_of(documents, "red").update(namespaces=["red", "red-dev"], fabrics=fabrics)
    return documents


def by_name(output):
    found = yaml.safe_load_all(output)
    return {(m["kind"], m["metadata"]["namespace"], m["metadata"]["name"]): m for m in found}


def port(documents, node, rail=0):
    return spec_of(documents, f"leaf-0-{rail}")["ports"][node]


def test_each_node_gets_its_ports_subnet_however_it_is_numbered(host):
    documents = prefixed("10.200.0.0/16", "fd00:0:1::/48", ipv6=True)
    port(documents, 0, rail=1)["addresses"][0] = "10.131.7.9/31"
    found = by_name(host("networks", documents))
    assert found.keys() == {
        *((NAD, namespace, f"f-nic{n}") for namespace in ("red", "red-dev") for n in (0, 1)),
        *(("CIDRPool", "kube-system", f"red.f-nic{n}.v{v}") for n in (0, 1) for v in (4, 6)),
    }
    assert found["CIDRPool", "kube-system", "red.f-nic1.v4"]["spec"] == {
        "cidr": "10.200.0.0/16",
        "perNodeNetworkPrefix": 31,
        "gatewayIndex": 1,
        "routes": [{"dst": "10.200.0.0/16"}],
        "staticAllocations": [
            {"nodeName": "n0", "prefix": "10.200.7.8/31", "gateway": "10.200.7.9"},
            {"nodeName": "n1", "prefix": "10.200.0.6/31", "gateway": "10.200.0.6"},
        ],
        "nodeSelector": {
            "nodeSelectorTerms": [
                {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
                for node in ("n0", "n1")
            ]
        },
    }
    last = found["CIDRPool", "kube-system", "red.f-nic1.v6"]["spec"]["staticAllocations"][-1]
    assert last == {"nodeName": "n1", "prefix": "fd00:0:1::6/127", "gateway": "fd00:0:1::6"}
    ipam = {"type": "nv-ipam", "poolType": "cidrpool", "poolName": "red.f-nic1.v4,red.f-nic1.v6"}
    assert json.loads(found[NAD, "red-dev", "f-nic1"]["spec"]["config"])["plugins"] == [
        {"type": "macvlan", "master": "nic1", "mode": "bridge", "ipam": ipam},
        {"type": "sbr"},
    ]


def test_a_pool_names_a_node_as_kubernetes_does(host):
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n0.example.com"}}
    spec = host("networks -o json", [*prefixed(rails=1), node])["items"][0]["spec"]
    assert [each["nodeName"] for each in spec["staticAllocations"]] == ["n0.example.com", "n1"]
    (field,) = spec["nodeSelector"]["nodeSelectorTerms"][0]["matchFields"]
    assert field["values"] == ["n0.example.com"]


def test_the_fabric_says_how_a_pod_gets_at_a_nic(host):
    nics = [{"name": "mlx5_0", "interface": "ens1", "resource": "example.com/rail0"}]
    documents = prefixed(rails=1, attachment={"nics": nics, "ipamNamespace": "ipam"})
    for node in (0, 1):
        port(documents, node)["peer"]["nic"] = "mlx5_0"
    pool, attachment, _ = host("networks -o json", documents)["items"]
    assert (pool["metadata"]["namespace"], attachment["metadata"]["name"]) == ("ipam", "f-mlx5-0")
    assert json.loads(attachment["spec"]["config"])["plugins"][0]["master"] == "ens1"
    spec_of(documents, "f")["hosts"]["attachment"]["plugin"] = "Sriov"
    _, attachment, _ = host("networks -o json", documents)["items"]
    assert attachment["metadata"]["annotations"] == {
        "k8s.v1.cni.cncf.io/resourceName": "example.com/rail0"
    }
    assert json.loads(attachment["spec"]["config"])["plugins"][0]["type"] == "sriov"


@pytest.mark.parametrize(
    ("change", "attachment", "message"),
    [
        ({"addresses": ["10.128.1.1/30"]}, {}, "nic0 has /30 on n0 and /31 on n1"),
        ({"addresses": ["10.128.1.0/31", "10.128.2.0/31"]}, {}, "(n0 nic0) has 2 IPv4 addresses"),
        ({"interface": "Ethernet0.100"}, {}, "is on Ethernet0.100, but a pod is attached to"),
        ({"peer": {"node": "n0", "nic": "mlx5_0"}}, {}, "add {name: mlx5_0, interface: ...}"),
        ({"peer": {"node": "n0", "nic": "NIC0"}}, {}, "two NICs would share the CIDRPool"),
        ({"peer": {"node": "n0", "nic": "n" * 64}}, {}, "are too long"),
        ({}, {"plugin": "Sriov"}, "add {name: nic1, resource: ...}"),
        ({}, {"nics": [{"name": "nic00"}]}, "nics[0].name: no Switch is cabled to a NIC nic00"),
    ],
)
def test_what_cannot_be_described_is_refused_whole(host, change, attachment, message):
    documents = prefixed(attachment=attachment)
    port(documents, 0).update(change)
    output = host("networks", documents, 1)
    assert message in output
    assert "apiVersion" not in output


def test_a_pool_that_etcd_would_not_store_is_refused(host, monkeypatch):
    monkeypatch.setattr(networks, "LARGEST_OBJECT", 500)
    assert "a pool for nic0 of 2 nodes is more than etcd stores" in host("networks", prefixed(), 1)


@pytest.mark.parametrize("nodes", [2, 16])
def test_a_pool_is_refused_from_the_first_byte_over_the_limit(monkeypatch, nodes):
    documents = clos(nodes=nodes)
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "prefixes": ["10.200.0.0/16"]}]
    inputs = load(documents)
    arguments = inputs.resources.all(Tenant), inputs.topologies
    specs = [m["spec"] for m in networks.tenant_networks(*arguments) if m["kind"] == "CIDRPool"]
    stored = ([spec, spec["staticAllocations"]] for spec in specs)
    largest = max(len(json.dumps(pool, separators=(",", ":"))) for pool in stored)
    monkeypatch.setattr(networks, "LARGEST_OBJECT", largest)
    assert networks.planned_networks(*arguments)
    monkeypatch.setattr(networks, "LARGEST_OBJECT", largest - 1)
    with pytest.raises(InvalidInput, match="more than etcd stores"):
        networks.planned_networks(*arguments)


def test_without_prefixes_there_is_nothing_to_print(host):
    assert "No Tenant has prefixes" in host("networks", clos(nodes=1), 1)


@needs_shared
def test_the_api_server_accepts_the_attachments(host, control_plane):
    documents = prefixed()
    spec_of(documents, "red")["namespaces"] = ["default"]
    printed = host("networks -o json", documents)
    printed["items"] = [item for item in printed["items"] if item["kind"] == NAD]
    crd = str(SHARED / "data/kubernetes/crds/k8s.cni.cncf.io_network-attachment-definitions.yaml")
    control_plane.kubectl("apply", "--server-side", "-f", crd)
    control_plane.wait_for_crds()
    flags = ("--dry-run=server", "--validate=strict", "-o=name")
    created = control_plane.kubectl("create", *flags, "-f-", input=json.dumps(printed))
    assert [line.partition("/")[2] for line in created.split()] == ["f-nic0", "f-nic1"]


def sharing_a_prefix(prefix, **dedicated):
    """Red and blue have one prefix. In a /30, n0 has the same subnet as n2."""
    documents = with_vrfs(nodes=3)
    for tenant in ("red", "blue"):
        spec_of(documents, tenant)["fabrics"][0].update(
            prefixes=[prefix], nodes=dedicated.get(tenant, [])
        )
    return load(documents)


def allocations(inputs):
    manifests = networks.tenant_networks(inputs.resources.all(Tenant), inputs.topologies)
    return {
        pool["metadata"]["name"]: {a["nodeName"]: a["prefix"] for a in allocated}
        for pool in manifests
        if (allocated := pool["spec"].get("staticAllocations"))
    }


def test_tenants_with_one_prefix_each_get_a_pool():
    subnets = {"n0": "10.200.0.0/31", "n1": "10.200.0.2/31", "n2": "10.200.0.4/31"}
    found = allocations(sharing_a_prefix("10.200.0.0/24"))
    assert found == {"red.f-nic0.v4": subnets, "blue.f-nic0.v4": subnets}


def test_a_small_prefix_serves_only_nodes_with_subnets_of_their_own():
    with pytest.raises(InvalidInput, match=r"nic0 would have 10\.200\.0\.0/31 on both n0 and n2"):
        allocations(sharing_a_prefix("10.200.0.0/30"))
    assert allocations(sharing_a_prefix("10.200.0.0/30", red=["n1", "n2"], blue=["n0"])) == {
        "red.f-nic0.v4": {"n1": "10.200.0.2/31", "n2": "10.200.0.0/31"},
        "blue.f-nic0.v4": {"n0": "10.200.0.0/31"},
    }
