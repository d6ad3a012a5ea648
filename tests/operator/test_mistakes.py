"""Edits and deletions that would cut running jobs off."""

import pytest

from railwright.k8s import kinds
from railwright.k8s.from_cluster import load_cluster
from railwright.k8s.store import API_KINDS, INTENT
from railwright.k8s.transport import KubeError
from railwright.topology.inputs import despite_errors
from railwright.topology.platforms import built_in
from tests.fabrics import HWSKU, clos, host_rules, intent, resource
from tests.operator.site import condition, eventually
from tests.witness import without_markers

UNREADABLE = {"isolation": {"allow": [{"protocol": "ICMP"}] * 2}}
JOBS = {"red": [0, 3], "blue": [1, 4], "green": [2, 5]}


async def with_three_jobs(site, documents):
    await site.running(documents, gate=False)
    for tenant, nodes in JOBS.items():
        await site.author(tenant, "job", nodes)
    for tenant in JOBS:
        await site.expect("FabricIntent", "job", "Isolated", tenant)
    return rules_of(site)


def rules_of(site):
    return {name: set(host_rules(twin.config)) for name, twin in site.twins.items()}


async def test_a_revocation_of_many_jobs_waits_through_restarts_and_other_edits_for_approval(site):
    before = await with_three_jobs(site, clos(rails=1))
    await site.stop()
    await site.patch("Switch", "leaf-1-0", {"state": "Fenced"})
    site.start(gate=False)
    fabric = await site.expect("Fabric", "f", "RevocationPaused")
    plan = fabric["status"]["revocation"]["plan"]
    assert condition(fabric)["message"].startswith("the resources would cut 3 running jobs")
    await site.expect("Switch", "leaf-0-0", "RevocationPaused")

    await site.stop()
    await site.patch("Fabric", "f", {"revocation": {"approve": "wrong"}})
    site.start(gate=False)
    fabric = await site.expect("Fabric", "f", "RevocationPaused")
    assert fabric["status"]["revocation"]["plan"] == plan
    assert rules_of(site)["leaf-0-0"] >= before["leaf-0-0"]

    await site.patch("Fabric", "f", {"revocation": {"approve": plan}})
    await site.expect("Fabric", "f", "Converged")
    assert len(rules_of(site)["leaf-0-0"]) == len(before["leaf-0-0"]) - 3


async def test_taking_the_edit_back_ends_the_pause_and_a_small_one_needs_no_approval(site):
    before = await with_three_jobs(site, clos(rails=2))
    await site.patch("Fabric", "f", {"isolation": {"rails": "Same"}})
    await site.expect("Fabric", "f", "RevocationPaused")
    await site.expect("Switch", "leaf-0-0", "RevocationPaused")
    assert all(rules_of(site)[name] >= rules for name, rules in before.items())
    await site.patch("Fabric", "f", {"isolation": {"rails": "Any"}})
    await site.expect("Fabric", "f", "Converged")

    async def rules():
        return rules_of(site)

    await eventually(rules, before)
    await site.patch("Fabric", "f", {"isolation": {"rails": "Same"}, "revocation": {"maxJobs": 3}})

    async def are_replaced():
        return len(rules_of(site)["leaf-0-0"] & before["leaf-0-0"]) == 1

    await eventually(are_replaced)


async def test_a_prune_of_everything_changes_no_switch_under_a_job(site):
    platform = built_in()[HWSKU].model_dump(by_alias=True, exclude_none=True)
    await site.running([*clos(rails=1), resource("Platform", "own", platform)])
    tracked = intent(f"{site.namespace('blue')}/slurm", [1, 4])
    tracked["metadata"]["labels"] = {"kustomize.toolkit.fluxcd.io/name": "fabric"}
    await site.kube.create(INTENT, tracked)
    await site.submit("red", "train", [0, 3])
    await site.expect_running_pods("red", 2)
    (derived,) = await site.intents("red")
    await site.expect("FabricIntent", derived["metadata"]["name"], "Tuned", "red", of="Tuned")
    await site.expect("FabricIntent", "slurm", "Isolated", "blue")
    await site.expect("Fabric", "f", "Converged")
    before = {name: without_markers(twin.config) for name, twin in site.twins.items()}

    async def remaining():
        lists = [await site.kube.list(kind) for kind in API_KINDS.values()]
        return [item for items in lists for item in items]

    for item in await remaining():
        metadata = item["metadata"]
        await site.kube.delete(API_KINDS[item["kind"]], metadata["name"], metadata.get("namespace"))
    await site.expect("FabricIntent", "slurm", "DeletionHeld", "blue")
    await site.expect("Switch", "leaf-0-0", "OneSidedLink")
    await site.two_reads_of_each_switch("leaf-0-0", "leaf-1-0")
    assert {name: without_markers(twin.config) for name, twin in site.twins.items()} == before

    await site.kube.patch(INTENT, "slurm", {"spec": {"members": []}}, site.namespace("blue"))
    await site.kube.delete(kinds.JOB, "train", site.namespace("red"))
    await eventually(remaining, [])
    assert (site.owners("leaf-0-0"), await site.pods("red")) == (set(), [])


async def test_a_switch_that_cannot_be_read_holds_the_pods_of_its_nodes(site):
    await site.running(clos(rails=2))
    ports = (await site.get("Switch", "leaf-0-0"))["spec"]["ports"]
    mistyped = [*ports[:-1], ports[-1] | {"addresses": ["10.64.0.400/31"]}]
    await site.patch("Switch", "leaf-0-0", {"ports": mistyped})
    await site.expect("Switch", "leaf-0-0", "Invalid")
    await site.submit("blue", "train", [0])

    async def told():
        annotations = (pod["metadata"]["annotations"] for pod in await site.pods("blue"))
        return [a.get("waiting.railwright.dev/f") for a in annotations]

    await eventually(told, ["SwitchInvalid: Switch leaf-0-0 is invalid; its status says why"])
    await site.expect_intents("blue", {"train": ([0], "Isolated")})
    slow = site.server.faults["leaf-0-0"].hold_next()
    await site.patch("Switch", "leaf-0-0", {"ports": ports})
    await eventually(told, ["Programming: leaf-0-0: its rules are not yet Active"])
    slow.release()
    await site.expect_running_pods("blue", 1)
    assert site.owners("leaf-0-0") == {"blue"}


async def test_a_typo_in_an_overlay_holds_only_the_base_and_an_unreadable_fabric_admits_no_pod(
    site,
):
    await site.running()
    await site.patch("Fabric", "f", {"overlays": [{"name": "ntp", "template": "{% if %}"}]})
    await site.expect("Fabric", "f", "Invalid")
    await site.expect("Switch", "leaf-0-0", "BaseHeld")
    await site.submit("red", "train", [0])
    await site.expect_intents("red", {"train": ([0], "Isolated")})
    await site.expect_running_pods("red", 1)
    assert "f" in despite_errors(await load_cluster(site.kube)).topologies

    await site.patch("Fabric", "f", UNREADABLE)

    async def refusal():
        try:
            await site.admitted("red")
        except KubeError as error:
            return "Fabric f is invalid, so no port can be isolated" in str(error)

    await eventually(refusal)


async def test_a_job_that_is_only_partly_released_counts_as_running(site):
    await site.running(clos(rails=1, revocation={"maxJobs": 1}), gate=False)
    await site.author("red", "job", [0, 3])
    await site.expect("FabricIntent", "job", "Isolated", "red")
    await site.author("blue", "job", [0, 1, 4])
    await site.expect("FabricIntent", "job", "PortConflict", "blue")
    await site.patch("Switch", "leaf-1-0", {"state": "Fenced"})
    await site.expect("Fabric", "f", "RevocationPaused")


@pytest.mark.parametrize(
    ("kind", "name", "stop", "go"),
    [
        ("Fabric", "f", {"mode": "Observe"}, {"mode": "Enforce"}),
        ("Fabric", "f", {"suspend": True}, {"suspend": None}),
        ("Switch", "leaf-0-0", {"mode": "Observe"}, {"mode": None}),
    ],
)
async def test_a_fabric_says_so_while_it_may_not_revoke_an_ended_job(site, kind, name, stop, go):
    await site.running(gate=False)
    await site.author("red", "job", [0, 1])
    await site.expect("FabricIntent", "job", "Isolated", "red")
    await site.patch(kind, name, stop)
    await site.two_reads_of_each_switch()
    await site.kube.delete(INTENT, "job", site.namespace("red"))
    fabric = await site.expect("Fabric", "f", "PermitsNotRevoked", of="Stalled")
    assert "still have permits on 2 ports of leaf-0-0" in condition(fabric)["message"]
    await site.patch(kind, name, go)
    await site.expect("Fabric", "f", "Converged")
    await eventually(lambda: site.intents("red"), [])


async def test_an_intent_on_a_fabric_with_no_switches_is_refused(site):
    await site.build([each for each in clos(rails=1) if each["kind"] != "Switch"])
    site.start(gate=False)
    await site.author("red", "job", [0])
    await site.expect("FabricIntent", "job", "UnknownNode", "red")
    assert not site.operator.done()
