import pytest

from railwright.api.errors import InvalidInput
from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.topology.inventory import Inventory
from railwright.topology.slurm_topology import SlurmTopology
from tests.fabrics import clos, intent, load, spec_of, topology_of


def with_accounts(**accounts):
    documents = clos()
    for tenant, own in accounts.items():
        spec_of(documents, tenant)["slurm"] = [{"cluster": "hpc", "accounts": own}]
    return documents


def resolved(documents, namespace, job=1, **slurm):
    run = {"cluster": "hpc", "account": "a", "job": job, "restarts": 0, "leader": job, **slurm}
    made = FabricIntent.model_validate(intent(f"{namespace}/slurm-{job}", [0, 99], slurm=run))
    return Inventory(load(documents).resources).resolve(made)


@pytest.mark.parametrize(
    ("accounts", "message"),
    [
        (
            {"red": ["a"], "blue": ["b", "a"]},
            r"slurm\[0\].accounts\[.\]: account a already belongs",
        ),
        ({"red": ["a", "a"]}, "account a is listed twice"),
        ({"red": ["Vision"]}, r"slurm\[0\].accounts\[0\]"),
    ],
)
def test_bad_accounts_are_named(accounts, message):
    with pytest.raises(InvalidInput, match=message):
        load(with_accounts(**accounts))


def test_accounts_need_a_namespace():
    documents = with_accounts(red=["a"])
    spec_of(documents, "red")["namespaces"] = []
    with pytest.raises(InvalidInput, match="namespaces: is empty; add one"):
        load(documents)


@pytest.mark.parametrize(("namespace", "slurm"), [("blue", {}), ("red", {"cluster": "other"})])
def test_a_job_gets_no_port_as_a_tenant_that_lacks_its_account(namespace, slurm):
    documents = with_accounts(red=["a"])
    assert len(resolved(documents, "red").claim.ports) == 2
    found = resolved(documents, namespace, **slurm)
    assert ([e.reason for e in found.errors], found.claim.ports) == (
        [Reason.UNKNOWN_ACCOUNT],
        set(),
    )


def test_only_the_components_of_one_job_share_an_owner_by_job():
    documents = with_accounts(green=["a"])
    runs = ((1, 1), (2, 1), (3, 3))
    first, second, other = (
        resolved(documents, "green", j, leader=of).claim.owner for j, of in runs
    )
    assert first == second != other


def test_the_tree_has_a_leaf_for_each_rail_group_and_slurms_own_names():
    nodes = ["N0.example.org", "n1", "n3", "cpu1", "cpu2"]
    assert [*SlurmTopology(topology_of(clos()), nodes).tree()] == [
        "SwitchName=leaves-leaf-0-0 Nodes=N0.example.org,n1",
        "SwitchName=leaves-leaf-1-0 Nodes=n3",
        "SwitchName=block-spine-0 Switches=leaves-leaf-0-0,leaves-leaf-1-0",
        "SwitchName=off-fabric Nodes=cpu[1-2]",
    ]


def test_nodes_with_no_path_between_them_share_no_switch():
    lines = SlurmTopology(topology_of(clos(spines=0))).tree()
    assert [line.split()[1] for line in lines] == ["Nodes=n[0-2]", "Nodes=n[3-5]"]


@pytest.mark.parametrize(("nodes", "sizes"), [(8, "2,8"), (6, "2"), (7, "1,4")])
def test_block_sizes_are_only_those_that_match_the_fabric(nodes, sizes):
    *blocks, last = SlurmTopology(topology_of(clos(nodes, per_leaf=2))).blocks()
    assert blocks[:2] == [
        "BlockName=leaves-leaf-0-0 Nodes=n[0-1]",
        "BlockName=leaves-leaf-1-0 Nodes=n[2-3]",
    ]
    assert last == f"BlockSizes={sizes}"


def test_scale_up_domains_are_the_lowest_level():
    documents = clos(8, per_leaf=4)
    for switch in (document for document in documents if document["kind"] == "Switch"):
        for peer in (port["peer"] for port in switch["spec"]["ports"] if "node" in port["peer"]):
            peer["domain"] = f"rack{int(peer['node'][1:]) // 2}"
    found = SlurmTopology(topology_of(documents))
    assert [*found.blocks()][-2:] == ["BlockName=domain-rack3 Nodes=n[6-7]", "BlockSizes=2,4,8"]
    assert "SwitchName=leaves-leaf-1-0 Switches=domain-rack2,domain-rack3" in found.tree()
