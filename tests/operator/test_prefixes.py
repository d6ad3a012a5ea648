from tests.fabrics import clos
from tests.operator.test_gate import expect_told
from tests.planner.samples import RED, with_prefixes


async def test_a_prefix_through_a_mistake_a_restart_and_a_handover(site):
    await site.running(with_prefixes(clos(3, rails=1, spines=0), red=RED), gate=False)
    twin = site.twins["leaf-0-0"]
    await site.submit("red", "train", [0])
    await site.expect_intents("red", {"train": ([0], "Isolated")})
    assert twin.hear("Ethernet0", "10.200.0.1")
    running = {table: twin.config[table] for table in ("ACL_RULE", "INTERFACE")}

    await site.patch("Tenant", "red", {"fabrics": [{"name": "f", "prefixes": ["10.1.0.0/24"]}]})
    await site.expect("Tenant", "red", "InvalidPrefix")
    await site.stop()
    site.start(gate=False)
    await site.author("red", "late", [1])
    await site.expect_intents("red", {"train": ([0], "Isolated"), "late": ([1], "InvalidPrefix")})
    await site.two_reads_of_each_switch()
    assert {table: twin.config[table] for table in running} == running

    await site.nodes.finish(site.namespace("red"), "train")
    await site.submit("blue", "next", [0])
    await site.expect_intents("red", {"late": ([1], "InvalidPrefix")})
    await site.expect_intents("blue", {"next": ([0], "NeighbourLingers")})
    assert site.owners("leaf-0-0") == set()
    twin.forget("10.200.0.1")
    await site.expect_intents("blue", {"next": ([0], "Isolated")})


async def test_a_prefix_that_joins_rails_is_refused_and_cuts_no_running_job(site):
    await site.running(with_prefixes(clos(3), red=RED), gate=False)
    await site.submit("red", "train", [0, 1])
    await site.expect_intents("red", {"train": ([0, 1], "Isolated")})

    def in_force():
        return [(t.config.get("ACL_RULE"), t.config["INTERFACE"]) for t in site.twins.values()]

    running = in_force()
    await site.stop()
    await site.patch("Fabric", "f", {"isolation": {"rails": "Same"}})
    site.start(gate=False)
    await site.expect("Tenant", "red", "InvalidPrefix")
    await site.author("red", "late", [2])
    expected = {"train": ([0, 1], "Isolated"), "late": ([2], "InvalidPrefix")}
    await site.expect_intents("red", expected)
    await site.two_reads_of_each_switch()
    assert in_force() == running


async def test_a_withdrawn_release_does_not_name_the_tenant_that_could_reach_the_pod(site):
    await site.running(with_prefixes(clos(3, rails=1, spines=0), red=RED))
    await site.submit("red", "train", [0])
    await site.submit("blue", "exposed", [1])
    await site.expect_running_pods("red", 1)
    await site.expect_running_pods("blue", 1)
    site.twins["leaf-0-0"].load("INTERFACE", "Ethernet4|10.200.0.129/25", {})
    await expect_told(site, "blue", "PrefixInUse")
    (pod,) = await site.pods("blue")
    told = pod["metadata"]["annotations"]["waiting.railwright.dev/f"]
    assert "others can reach" in told
    assert "10.200" not in told
