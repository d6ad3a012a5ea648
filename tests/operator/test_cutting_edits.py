"""Valid edits that would take something from a running job, which wait for approval."""

import pytest

from railwright.k8s.store import API_KINDS
from railwright.lab.twin.packets import ROCE, rules_hit
from tests.fabrics import ADOPTED, clos, isolation_rules, rendered, spec_of, topology_of
from tests.operator.site import condition, eventually
from tests.witness import pairs, passing

LEAF = "leaf-0-0"
STORAGE = {"name": "storage", "prefixes": ["10.9.0.0/24"]}
NTP = {"protocol": "UDP", "port": 123}


def rules_of(site):
    return {
        (switch, name)
        for switch, twin in site.twins.items()
        for name in isolation_rules(twin.config)
    }


async def with_jobs(site, documents, current=None, **jobs):
    await site.build(documents, current)
    site.start(gate=False)
    await site.expect("Fabric", "f", "Converged")
    for tenant, nodes in jobs.items():
        await site.author(tenant, "job", nodes)
    for tenant in jobs:
        await site.expect("FabricIntent", "job", "Isolated", tenant)
    return rules_of(site)


async def expect_pause(site, before):
    """Returns the Fabric, once the switches have had their chance to lose a rule."""
    await site.expect("Fabric", "f", "RevocationPaused")
    await site.two_reads_of_each_switch(LEAF)
    assert rules_of(site) >= before
    return await site.expect("Fabric", "f", "RevocationPaused")


async def expect_loss(site, before):
    async def has_lost():
        return bool(before - rules_of(site))

    await eventually(has_lost)
    await site.expect("Fabric", "f", "Converged")


async def approve(site, fabric):
    plan = fabric["status"]["revocation"]["plan"]
    await site.patch("Fabric", "f", {"revocation": {"approve": plan}})


async def ports_of(site):
    return (await site.get("Switch", LEAF))["spec"]["ports"]


@pytest.mark.parametrize("is_heard", [True, False])
async def test_recabling_two_jobs_takes_no_port_and_gives_neither_the_others_host(site, is_heard):
    options = {"lldp": {"action": "Hold" if is_heard else "Disabled"}, "revocation": {"maxJobs": 9}}
    before = await with_jobs(site, clos(rails=1, **options), red=[0, 3], blue=[1, 4])
    first, second, *rest = ports = await ports_of(site)
    swapped = [first | {"peer": second["peer"]}, second | {"peer": first["peer"]}, *rest]
    await site.patch("Switch", LEAF, {"ports": swapped})
    message = condition(await expect_pause(site, before))["message"]
    cabled = topology_of(clos(rails=1))
    reach = set().union(*(passing(twin, cabled) for twin in site.twins.values()))
    assert reach == pairs([0, 3], [1, 4])
    assert "revert the edit" in message
    assert (
        f"by LLDP {LEAF} Ethernet0 has LLDP neighbour n0 nic0, not n1 nic0" in message
    ) == is_heard

    await site.patch("Switch", LEAF, {"ports": ports})
    await site.expect("Fabric", "f", "Converged")
    await site.expect("FabricIntent", "job", "Isolated", "red")
    assert rules_of(site) >= before


@pytest.mark.parametrize(
    ("edit", "lost"),
    [
        ({"services": []}, "services"),
        ({"services": [STORAGE | {"prefixes": ["10.9.0.0/25"]}]}, "services"),
        ({"services": [STORAGE | {"tenants": ["blue"]}]}, "services"),
        ({"allow": None}, "isolation.allow"),
    ],
)
async def test_narrowing_what_a_job_may_reach_waits_for_approval(site, edit, lost):
    documents = clos(rails=1, isolation={"services": [STORAGE], "allow": [NTP]})
    before = await with_jobs(site, documents, red=[0, 3])
    await site.stop()
    await site.patch("Fabric", "f", {"isolation": edit})
    site.start(gate=False)
    fabric = await expect_pause(site, before)
    assert f"{lost};" in condition(fabric)["message"]
    await approve(site, fabric)
    await expect_loss(site, before)


async def test_an_approval_outlasts_the_start_of_another_job_and_serves_once(site):
    before = await with_jobs(site, clos(rails=1, isolation={"services": [STORAGE]}), red=[0, 3])
    await site.patch("Fabric", "f", {"isolation": {"services": []}})
    fabric = await expect_pause(site, before)
    await site.author("blue", "job", [1])
    await site.expect("FabricIntent", "job", "Isolated", "blue")
    await approve(site, fabric)
    await expect_loss(site, before)

    await site.patch("Fabric", "f", {"isolation": {"services": [STORAGE]}})
    await site.expect("Fabric", "f", "Converged")
    await site.patch("Fabric", "f", {"isolation": {"services": []}})
    await expect_pause(site, before)


async def test_edits_that_take_nothing_from_a_job_need_no_approval(site):
    isolation = {"services": [STORAGE], "allow": [{"protocol": "TCP", "port": 22}]}
    await with_jobs(site, clos(rails=1, isolation=isolation), red=[0, 3])
    wider = {"name": "nas", "prefixes": ["10.9.0.0/16"], "tenants": ["red"]}
    edit = {"services": [wider], "allow": [{"protocol": "TCP"}]}
    await site.patch("Fabric", "f", {"isolation": edit})
    ports = await ports_of(site)
    await site.patch("Switch", LEAF, {"ports": [ports[0] | {"bgp": True}, *ports[1:]]})
    await site.expect("Switch", LEAF, "Converged")
    fabric = await site.expect("Fabric", "f", "Converged")
    assert fabric["status"]["revocation"]["allow"] == ["TCP"]


@pytest.mark.parametrize("edit", [{"addresses": ["10.128.0.0/31"]}, {"bgp": False}])
async def test_a_port_keeps_an_address_or_a_session_that_its_switch_drops(site, edit):
    documents = clos(rails=1, ipv6=True, **ADOPTED)
    spec_of(documents, LEAF)["ports"][0]["bgp"] = True
    before = await with_jobs(site, documents, rendered(clos(rails=1, ipv6=True)), red=[0, 3])
    ports = await ports_of(site)
    await site.patch("Switch", LEAF, {"ports": [ports[0] | edit, *ports[1:]]})
    await approve(site, await expect_pause(site, before))
    await expect_loss(site, before)


async def test_a_port_that_is_moved_to_another_rail_keeps_its_peers(site):
    before = await with_jobs(site, clos(rails=1, isolation={"rails": "Same"}), red=[0, 3])
    first, *rest = await ports_of(site)
    moved = first | {"peer": first["peer"] | {"rail": 1}}
    await site.patch("Switch", LEAF, {"ports": [moved, *rest]})
    await expect_pause(site, before)


async def test_a_job_keeps_its_reach_when_its_tenant_changes_prefix_or_loses_its_namespace(site):
    documents = clos(rails=1, isolation={"services": [STORAGE | {"tenants": ["red"]}]})
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "prefixes": ["10.200.0.0/16"]}]
    await with_jobs(site, documents, red=[0, 3])
    for tenant, edit in (
        ("red", {"fabrics": [{"name": "f", "prefixes": ["10.201.0.0/16"]}]}),
        ("red", {"fabrics": [], "namespaces": []}),
        ("blue", {"namespaces": [site.namespace("red")]}),
    ):
        await site.patch("Tenant", tenant, edit)
        await site.expect("Tenant", tenant, "Valid")
        await site.two_reads_of_each_switch()
        programmed, header = site.twins[LEAF].programmed(), ROCE | {"SRC_IP": "10.200.0.1"}
        for address in ("10.200.0.7", "10.9.0.1"):
            (rule,) = rules_hit(programmed, "Ethernet0", address, header)
            assert "|RW_red_" in rule


async def test_fencing_a_leaf_needs_approval_only_while_it_answers(site):
    before = await with_jobs(site, clos(rails=1), red=[0, 3], blue=[1, 4], green=[2, 5])
    await site.patch("Switch", "leaf-1-0", {"state": "Fenced"})
    await expect_pause(site, before)
    await site.patch("Switch", "leaf-1-0", {"state": "Active"})
    await site.expect("Fabric", "f", "Converged")
    for tenant in ("red", "blue", "green"):
        await site.expect("FabricIntent", "job", "Isolated", tenant)

    site.server.faults["leaf-1-0"].unreachable = True
    await site.expect("Switch", "leaf-1-0", "SwitchUnread")
    await site.patch("Switch", "leaf-1-0", {"state": "Fenced"})
    await expect_loss(site, before)


async def test_the_limit_that_an_earlier_release_filled_in_is_no_approval(site):
    documents = clos(rails=1, isolation={"services": [STORAGE]}, revocation={"maxJobs": 2})
    before = await with_jobs(site, documents, red=[0, 3])
    await site.stop()
    newer = dict.fromkeys(("services", "allow", "since", "losses", "ignoresMaxJobs"))
    status = {"status": {"revocation": newer}}
    await site.kube.patch(API_KINDS["Fabric"], "f", status, subresource="status")
    site.start(gate=False)

    async def is_upgraded():
        return "services" in (await site.get("Fabric", "f"))["status"]["revocation"]

    await eventually(is_upgraded)
    await site.patch("Fabric", "f", {"isolation": {"services": []}})
    await expect_pause(site, before)


async def test_a_recabling_is_paused_although_the_job_grew_while_no_operator_watched(site):
    before = await with_jobs(site, clos(rails=1), red=[0, 3])
    await site.stop()
    first, second, *rest = await ports_of(site)
    swapped = [first | {"peer": second["peer"]}, second | {"peer": first["peer"]}, *rest]
    await site.patch("Switch", LEAF, {"ports": swapped})
    await resize(site, [0, 3, 4])
    site.start(gate=False)
    await expect_pause(site, before)


async def test_a_job_that_moved_while_no_operator_watched_is_not_paused(site):
    await with_jobs(site, clos(rails=1), red=[0, 3])
    await site.stop()
    await resize(site, [3, 4])
    site.start(gate=False)
    await site.expect("FabricIntent", "job", "Isolated", "red")

    async def owners():
        return site.owners(LEAF)

    await eventually(owners, set())


async def resize(site, nodes):
    spec = {"members": [{"node": f"n{node}"} for node in nodes]}
    await site.kube.patch(API_KINDS["FabricIntent"], "job", {"spec": spec}, site.namespace("red"))
