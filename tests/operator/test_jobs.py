from railwright.configdb.config import edited, entries
from railwright.k8s import kinds
from railwright.k8s.store import INTENT
from tests.fabrics import FIXED_RULES, clos, rendered
from tests.operator.site import condition, eventually


async def test_a_job_costs_two_sets_a_leaf_and_leaves_nothing_behind(site):
    await site.running(clos(nodes=9, rails=1))
    before, configs = site.sets(), {name: twin.config for name, twin in site.twins.items()}
    job = await site.submit("red", "train", [0, 1, 3])
    (intent,) = await site.expect_intents("red", {"train": ([0, 1, 3], "Isolated")})
    intent = await site.expect(
        "FabricIntent", intent["metadata"]["name"], "Tuned", "red", of="Tuned"
    )
    assert intent["spec"]["workload"] == {
        "kind": "Job",
        "name": "train",
        "uid": job["metadata"]["uid"],
    }
    assert {
        key: intent["status"][key]
        for key in ("owner", "ports", "profile", "loadBalancing", "holdings")
    } == {
        "owner": "red",
        "ports": 3,
        "profile": "bulk",
        "loadBalancing": "Hash",
        "holdings": [
            {"switch": "leaf-0-0", "ports": ["Ethernet0", "Ethernet4"]},
            {"switch": "leaf-1-0", "ports": ["Ethernet0"]},
        ],
    }
    spent = {name: count - before[name] for name, count in site.sets().items()}
    assert spent == {"leaf-0-0": 2, "leaf-1-0": 2, "leaf-2-0": 0, "spine-0": 0}

    async def events():
        found = await site.kube.list(kinds.EVENT, site.namespace("red"))
        return {
            (e["type"], e["reason"]) for e in found if e["involvedObject"]["kind"] == "FabricIntent"
        }

    await eventually(events, {("Normal", "Isolated"), ("Normal", "Tuned")})
    await site.nodes.finish(site.namespace("red"), "train")
    await site.expect_intents("red", {})

    async def restored():
        return {name: twin.config for name, twin in site.twins.items()} == configs

    await eventually(restored)
    assert not any(twin.flaps for twin in site.twins.values())


async def test_a_port_is_recorded_before_any_rule_refers_to_it(site):
    await site.running()
    hold = site.server.faults["leaf-0-0"].hold_next()
    await site.submit("red", "train", [0])
    await hold.reached.wait()
    (intent,) = await site.intents("red")
    assert intent["status"]["holdings"] == [{"switch": "leaf-0-0", "ports": ["Ethernet0"]}]
    assert (intent["metadata"]["finalizers"], condition(intent)["status"]) == (
        ["railwright.dev/in-use"],
        "False",
    )
    hold.release()
    await site.expect_intents("red", {"train": ([0], "Isolated")})


async def test_the_next_tenant_waits_until_the_last_is_revoked_everywhere(site):
    await site.running()
    await site.submit("red", "first", [0, 3])
    await site.expect_intents("red", {"first": ([0, 3], "Isolated")})
    await site.expect("Fabric", "f", "Converged")
    await site.submit("blue", "second", [0])
    site.server.faults["leaf-1-0"].unreachable = True
    await site.nodes.finish(site.namespace("red"), "first")
    await site.expect_intents("blue", {"second": ([0], "Handover")})
    await site.expect_intents("red", {"first": ([], "Revoking")})
    assert "blue" not in site.owners("leaf-0-0")
    site.server.faults["leaf-1-0"].unreachable = False
    await site.expect_intents("blue", {"second": ([0], "Isolated")})
    await site.expect_intents("red", {})
    assert (site.owners("leaf-0-0"), site.owners("leaf-1-0")) == ({"blue"}, set())


async def test_pods_that_ran_before_the_operator_are_permitted_before_anything_is_dropped(site):
    documents = clos(rails=1)
    open_switches = {
        name: edited(
            config, {key: None for key, _ in entries(config) if key.table.startswith("ACL")}
        )
        for name, config in rendered(documents).items()
    }
    await site.build(documents, open_switches)
    await site.submit("red", "early", [0, 3])
    await site.expect_running_pods("red", 2)
    actions = []
    site.twins["leaf-0-0"].on_move = lambda twin: actions.append(
        {rule["PACKET_ACTION"] for rule in twin.programmed().get("ACL_RULE", {}).values()}
    )
    site.start()
    await site.expect_intents("red", {"early": ([0, 3], "Isolated")})
    assert {"DROP"} not in actions
    assert actions[-1] == {"DROP", "FORWARD"}


async def test_isolation_outlives_the_job_object_and_a_deleted_intent(site):
    await site.running()
    await site.submit("green", "orphaned", [0, 1], profile="None of yours")
    (intent,) = await site.expect_intents("green", {"orphaned": ([0, 1], "Isolated")})
    assert condition(intent, "Tuned")["reason"] == "ProfileNotAllowed"
    namespace, before = site.namespace("green"), site.sets()
    await site.kube.delete(kinds.JOB, "orphaned", namespace, propagationPolicy="Orphan")

    async def are_orphans():
        return not any(pod["metadata"].get("ownerReferences") for pod in await site.pods("green"))

    await eventually(are_orphans)
    await site.kube.delete(INTENT, intent["metadata"]["name"], namespace)
    await site.expect_intents("green", {"orphaned": ([0, 1], "Isolated")})
    assert site.sets() == before
    first, second = sorted(await site.pods("green"), key=lambda pod: pod["spec"]["nodeName"])
    await site.kube.delete(kinds.POD, first["metadata"]["name"], namespace)
    await site.expect_intents("green", {"orphaned": ([1], "Isolated")})
    await site.kube.delete(kinds.POD, second["metadata"]["name"], namespace)
    await site.expect_intents("green", {})
    assert site.owners("leaf-0-0") == set()


async def test_two_tenants_on_one_node_is_a_conflict_that_the_first_wins(site, caplog):
    async def logs_both():
        return f"also claimed by {site.namespace('red')}/first-" in caplog.text

    await site.running()
    await site.submit("red", "first", [0], gpus=4)
    await site.submit("red", "no-gpus", [1], gpus=0)
    await site.expect_intents("red", {"first": ([0], "Isolated")})
    await site.submit("blue", "second", [0], gpus=4)
    (intent,) = await site.expect_intents("blue", {"second": ([0], "PortConflict")})
    assert "also claimed by another owner" in condition(intent, "Stalled")["message"]
    await eventually(logs_both)
    assert site.owners("leaf-0-0") == {"red"}
    await site.nodes.finish(site.namespace("red"), "first")
    await site.expect_intents("blue", {"second": ([0], "Isolated")})


async def test_an_engineers_intent_is_served_and_an_invalid_one_stalls_alone(site):
    await site.running()
    await site.author("blue", "typo", [99])
    await site.author("red", "slurm", [0, 4], profile="brisk")
    await site.expect_intents("red", {"slurm": ([0, 4], "Isolated")})
    await site.expect_intents("blue", {"typo": ([99], "UnknownNode")})
    for tenant, name in (("red", "slurm"), ("blue", "typo")):
        await site.kube.delete(INTENT, name, site.namespace(tenant))
        await site.expect_intents(tenant, {})
    assert site.owners("leaf-1-0") == set()


async def test_a_node_whose_port_cannot_be_revoked_is_tainted_until_it_can(site):
    await site.running(
        clos(4, rails=1, per_leaf=4, isolation={"ruleBudget": FIXED_RULES + 3, "reservePercent": 0})
    )
    await site.author("red", "shrinking", [0, 1, 2, 3])
    await site.expect_intents("red", {"shrinking": ([0, 1, 2, 3], "Isolated")})
    members = [{"node": node} for node in ("n0", "n1", "n3")]
    await site.kube.patch(
        INTENT, "shrinking", {"spec": {"members": members}}, site.namespace("red")
    )

    async def tainted():
        return [
            node["metadata"]["name"]
            for node in await site.kube.list(kinds.NODE)
            if node["spec"].get("taints")
        ]

    await eventually(tainted, ["n2"])
    await site.patch("Fabric", "f", {"isolation": {"ruleBudget": FIXED_RULES + 4}})
    await eventually(tainted, [])


async def test_a_job_that_is_only_partly_scheduled_is_served_as_far_as_it_goes(site):
    await site.running()
    await site.submit("red", "elastic", [0, 1, 77])
    await site.expect_intents("red", {"elastic": ([0, 1], "Isolated")})
