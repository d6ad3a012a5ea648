"""Approval, undo, drift and maintenance, through the API server."""

import json

import pytest

from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS, INTENT
from tests import released
from tests.cli.conftest import command
from tests.fabrics import ADOPTED, clos, host_rules, spec_of, stock
from tests.operator.site import condition, eventually
from tests.planner.samples import SERVICES, STORAGE
from tests.witness import without_markers


@pytest.fixture
def run(control_plane, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(control_plane.kubeconfig))
    return lambda line, status=0: command(f"{line} --from-cluster -o json", status)


async def set_classes(site, *, weight=80, cnp=6):
    rdma, notices = spec_of(clos(), "f")["classes"]
    classes = [rdma | {"weight": weight}, notices | {"pfcPriority": cnp}]
    await site.patch("Fabric", "f", {"classes": classes})


async def offered(site, switches="3 switches"):
    """The hash in the Fabric's status, once it covers these."""

    async def status():
        return (await site.get("Fabric", "f"))["status"].get("rollout", {})

    async def is_offered():
        return f"on {switches} waits for approval" in (await status()).get("message", "")

    await eventually(is_offered)
    return (await status())["plan"]


async def approve(site, digest):
    await site.patch("Fabric", "f", {"rollout": {"approve": digest}})


def flaps(site):
    return sum(len(twin.flaps) for twin in site.twins.values())


def weights(site):
    return {twin.config["SCHEDULER"]["RW_Q3"]["weight"] for twin in site.twins.values()}


async def test_approval_is_the_hash_of_the_plan_that_was_shown_and_is_good_once(site, run):
    await site.running()
    await set_classes(site, cnp=5)
    digest = await offered(site)
    assert ((await run("plan"))["approve"], flaps(site)) == ({"f": digest}, 0)
    await approve(site, digest)
    await site.expect("Fabric", "f", "Converged")

    await set_classes(site, cnp=6)
    await approve(site, await offered(site))
    await site.expect("Fabric", "f", "Converged")
    flapped = flaps(site)
    await site.stop()
    await set_classes(site, cnp=5)
    await approve(site, digest)
    site.start()
    assert await offered(site) != digest
    await site.two_reads_of_each_switch()
    status = (await site.get("Fabric", "f"))["status"]["rollout"]
    assert status["message"].endswith(f"{digest} is not the hash of this plan")
    assert flaps(site) == flapped > 0


async def test_a_pause_outlasts_a_restart_and_the_rollout_can_be_undone(site, run):
    await site.running()
    before = [without_markers(twin.config) for twin in site.twins.values()]
    site.server.faults["spine-0"].fail_next_after = 0
    await set_classes(site, weight=60)
    await site.expect("Fabric", "f", "RolloutPaused")
    await site.stop()
    site.start()
    await site.two_reads_of_each_switch()
    assert weights(site) == {"60", "80"}
    await site.author("red", "a", [0, 3])
    await site.expect("FabricIntent", "a", "Isolated", "red")
    await site.kube.delete(INTENT, "a", site.namespace("red"))
    await site.expect_intents("red", {})

    (rollout,) = {sent["rollout"] for sent in (await run("history"))["sets"]} - {""}
    await site.patch("Fabric", "f", {"rollout": {"undo": rollout}})
    await approve(site, await offered(site, "2 switches"))
    await site.expect("Fabric", "f", "Converged")

    async def configs():
        return [without_markers(twin.config) for twin in site.twins.values()]

    await eventually(configs, before)


async def test_a_failed_health_check_on_the_last_batch_stands_until_someone_answers(site, run):
    await site.running(clos(rails=1, rollout={"healthTimeoutSeconds": 0}))
    spine = site.twins["spine-0"]
    spine.on_move = lambda _: spine.dead_links.add("Ethernet0")
    await set_classes(site, weight=60)
    await site.expect("Fabric", "f", "RolloutPaused")
    await site.two_reads_of_each_switch()
    status = (await site.expect("Fabric", "f", "RolloutPaused"))["status"]["rollout"]
    assert status["message"] == "ending the pause waits for approval"
    assert (await run("plan"))["approve"] == {"f": status["plan"]}
    await approve(site, status["plan"])
    await site.expect("Fabric", "f", "Converged")


async def test_broken_isolation_is_urgent_on_the_switch_and_the_fabric_until_repaired(site):
    await site.running(clos(rails=1, drift="Report"))
    twin, faults = site.twins["leaf-0-0"], site.server.faults["leaf-0-0"]
    rules, faults.read_only = twin.config["ACL_RULE"], True
    twin.load("ACL_RULE", next(iter(host_rules(twin.config))), None)
    fabric = await site.expect("Fabric", "f", "IsolationBroken")
    assert condition(fabric)["message"] == "URGENT: see leaf-0-0"
    faults.read_only = False
    await site.expect("Fabric", "f", "Converged")
    assert twin.config["ACL_RULE"] == rules
    events = await site.kube.list(kinds.EVENT)
    assert {e["type"] for e in events if e["reason"] == "IsolationBroken"} == {"Warning"}


async def test_an_upgraded_fabric_says_that_it_is_open_until_approval_and_can_go_back(site, run):
    documents = [d for d in released.documents("ipv4") if d["kind"] != "FabricIntent"]
    await site.build(documents, released.configs("ipv4"))
    leaf = site.twins["leaf-0-0"]
    await site.author("red", "a", [0, 3])
    site.start()
    await site.expect("Fabric", "f", "NoDefaultDeny")
    await site.expect("FabricIntent", "a", "Isolated", "red")
    await site.patch("Fabric", "f", {"isolation": {"services": SERVICES}})
    await site.two_reads_of_each_switch()

    async def reached():
        return {ip for ip in (STORAGE[0], "192.0.3.9") if leaf.send("Ethernet0", ip)}

    assert await reached() == {STORAGE[0], "192.0.3.9"}

    await approve(site, await offered(site, "4 switches"))
    await site.expect("Fabric", "f", "Converged")
    assert await reached() == {STORAGE[0]}

    denied = next(s for s in (await run("history --last 99"))["sets"] if s["stage"] == "deny")
    await site.patch("Fabric", "f", {"rollout": {"undo": denied["rollout"]}})
    await eventually(reached, {STORAGE[0], "192.0.3.9"})


async def test_a_leaf_in_maintenance_taints_its_nodes_until_it_is_active_again(site):
    async def tainted():
        return {
            node["metadata"]["name"]
            for node in await site.kube.list(kinds.NODE)
            for taint in node["spec"].get("taints", ())
            if taint["key"] == "maintenance.railwright.dev/f"
        }

    await site.running()
    await site.patch("Switch", "leaf-0-0", {"state": "Maintenance"})
    switch = await site.expect("Switch", "leaf-0-0", "Maintenance")
    assert switch["status"]["phase"] == "Maintenance"
    await eventually(tainted, {"n0", "n1", "n2"})
    await site.patch("Switch", "leaf-0-0", {"state": "Active"})
    switch = await site.expect("Switch", "leaf-0-0", "Converged")
    assert (switch["status"]["phase"], switch["status"]["version"]) == ("Active", "202605.0-twin")
    await eventually(tainted, set())


async def applied_and_taken_over(site):
    """`apply` changes one field and adds an entry, and then the operator changes another field."""

    def overlays(fields):
        template = f"NTP: {{global: {{{fields}}}}}\nSYSLOG_SERVER: {{10.0.0.9: {{port: 514}}}}"
        return [{"name": "site", "template": template}]

    found = stock(clos(3, rails=1, spines=0))
    found["leaf-0-0"]["NTP"] = {"global": {"vrf": "default", "dhcp": "enabled"}}
    await site.build(clos(3, rails=1, spines=0, **ADOPTED, overlays=overlays("vrf: mgmt")), found)
    await command("apply --from-cluster --allow-disruption")
    site.start(gate=False)
    await site.expect("Fabric", "f", "Converged")
    await site.patch("Fabric", "f", {"overlays": overlays("vrf: mgmt, dhcp: disabled")})

    async def dhcp():
        return {twin.config["NTP"]["global"]["dhcp"] for twin in site.twins.values()}

    await eventually(dhcp, {"disabled"})
    await site.patch("Fabric", "f", {"mode": "Observe"})
    await site.expect("Fabric", "f", "Converged")
    await site.stop()
    return found


@pytest.mark.parametrize("line", ["unmanage --all", "uninstall --yes"])
async def test_what_apply_changed_before_the_operator_came_goes_back_too(site, run, line):
    found = await applied_and_taken_over(site)
    sets = site.sets()
    refusal = (await run(f"{line} --state elsewhere", status=1))["errors"][0]["message"]
    assert "leaf-0-0: PartialLedger" in refusal
    assert "elsewhere/leaf-0-0.ledger.json" in refusal
    assert site.sets() == sets
    await run(line)
    assert {name: twin.config for name, twin in site.twins.items()} == found


async def test_with_applys_ledgers_lost_only_the_operators_changes_go_back(site, run):
    await applied_and_taken_over(site)
    await run("unmanage --all --state elsewhere --ledgers-lost")
    config = site.twins["leaf-0-0"].config
    assert config["NTP"] == {"global": {"vrf": "mgmt", "dhcp": "enabled"}}
    assert not host_rules(config)


async def test_it_adopts_over_either_protocol_and_unmanages_once_it_only_observes(
    site, run, caplog
):
    caplog.set_level("DEBUG", "railwright")
    documents, found = clos(rails=1, **ADOPTED | {"tuning": "Always"}), stock(clos(rails=1))
    spec_of(documents, "leaf-1-0")["management"]["protocol"] = "Ssh"
    await site.build(documents, found)
    site.start()
    await site.author("red", "a", [0, 3])
    await site.expect("FabricIntent", "a", "Tuned", "red", of="Tuned")
    await site.expect("Fabric", "f", "LoginsOpen")
    await approve(site, await offered(site))
    switch = await site.expect("Switch", "leaf-1-0", "Converged")
    await site.expect("Fabric", "f", "Converged")
    assert switch["status"]["lossless"] == "3 (DSCP 26); 4 (DSCP 32)"
    refusal = await run("unmanage --all", status=1)
    assert "set their mode to Observe there" in refusal["errors"][0]["message"]
    await site.patch("Fabric", "f", {"mode": "Observe"})
    await site.expect("Fabric", "f", "Converged")
    await run("unmanage --all")
    await site.two_reads_of_each_switch()
    assert {name: twin.config for name, twin in site.twins.items()} == found
    told = [await site.kube.list(kind) for kind in (kinds.EVENT, *API_KINDS.values())]
    assert "hunter2" not in json.dumps(told) + caplog.text
