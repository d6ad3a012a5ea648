"""One switch under two names: by mistake, and while it is renamed."""

import base64
import copy
import json
from contextlib import contextmanager

import pytest

from railwright.compiler.markers import SwitchName, names
from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS, INTENT
from tests.fabrics import ADOPTED, clos, load, stock
from tests.operator.chart import NAMESPACE
from tests.operator.site import condition, eventually
from tests.witness import pairs, passing

OLD, NEW = "leaf-0-0", "tor-a"
SWITCH = API_KINDS["Switch"]


async def copy_of(site, kind, name, new_name, **spec):
    found = await site.get(kind, name)
    metadata = {"name": new_name}
    return {"kind": kind, "metadata": metadata, "spec": copy.deepcopy(found["spec"]) | spec}


async def add_fabric(site, address="localhost"):
    """Fabric `g`, whose one Switch is f's first leaf."""
    await site.kube.create(API_KINDS["Fabric"], await copy_of(site, "Fabric", "f", "g"))
    twin = await copy_of(site, "Switch", OLD, NEW, fabric="g")
    twin["spec"]["management"] |= {"address": address, "serverName": "127.0.0.1"}
    twin["spec"]["ports"] = [p for p in twin["spec"]["ports"] if "node" in p["peer"]]
    await site.kube.create(SWITCH, twin)


async def start_job(site):
    await site.author("red", "train", [0, 1, 3])
    await site.expect("FabricIntent", "train", "Isolated", "red")


@contextmanager
def never_cut(site):
    topology, cuts = load(clos(rails=1)).topologies["f"], []

    def look(twin):
        own = {topology.hosts[port].node for port in topology.host_ports(twin.name)}
        wanted = {pair for pair in pairs([0, 1, 3]) if pair[0] in own}
        cuts.extend([*wanted - passing(twin, topology), *twin.flaps])

    for twin in site.twins.values():
        twin.flaps.clear()
        twin.on_move = look
    yield
    for twin in site.twins.values():
        twin.on_move = None
    assert not cuts


async def documents_of(site, switch):
    secrets = await site.kube.list(kinds.SECRET, NAMESPACE)
    return {
        name.removesuffix(".json"): json.loads(base64.b64decode(content))
        for secret in secrets
        if secret["metadata"]["name"].endswith(f"-{switch}")
        for name, content in secret["data"].items()
    }


async def gone(site, kind, name, tenant=None):
    await eventually(lambda: site.get(kind, name, tenant), None)


async def point_spine_at(site, name):
    ports = (await site.get("Switch", "spine-0"))["spec"]["ports"]
    ports[0]["peer"]["switch"] = name
    await site.patch("Switch", "spine-0", {"ports": ports})


@pytest.mark.parametrize("address", ["localhost", "127.0.0.1"])
async def test_a_second_fabric_is_refused_and_the_first_is_served(site, address):
    await site.running(gate=False)
    await start_job(site)
    sets = site.sets()
    await add_fabric(site, address)
    reason = "SameSwitch" if address == "localhost" else "SameEndpoint"
    message = condition(await site.expect("Switch", NEW, reason))["message"]
    assert OLD in message
    await site.two_reads_of_each_switch(OLD, NEW)
    assert site.sets() == sets
    await site.author("blue", "next", [2])
    await site.expect("FabricIntent", "next", "Isolated", "blue")
    assert site.owners(OLD) == {"red", "blue"}
    assert not await documents_of(site, NEW)


async def test_an_operator_that_serves_only_the_second_fabric_is_refused_too(site):
    await site.running(gate=False)
    await start_job(site)
    await site.stop()
    sets = site.sets()
    await add_fabric(site)
    site.start(gate=False, fabrics=["g"])
    message = condition(await site.expect("Switch", NEW, "SameSwitch"))["message"]
    assert f"Switch {NEW} of Fabric g is the same switch as Switch {OLD} of Fabric f" in message
    assert site.sets() == sets


async def test_a_switch_moves_to_another_fabric_once_the_first_lets_go(site):
    documents = clos(rails=1, spines=0, **ADOPTED)
    await site.build(documents, stock(clos(rails=1, spines=0)))
    site.start(gate=False)
    await site.expect("Switch", OLD, "LoginsOpen")
    await add_fabric(site)
    await site.expect("Switch", NEW, "SameSwitch")
    await site.kube.delete(SWITCH, OLD)
    await site.expect("Switch", NEW, "LoginsOpen")
    assert names(site.twins[OLD].config) == {SwitchName("g", NEW)}
    assert not await documents_of(site, OLD)


@pytest.mark.parametrize(("first", "address"), [("apply", "127.0.0.1"), ("delete", "localhost")])
async def test_a_rename_completes_under_a_running_job(site, first, address):
    documents = clos(rails=1)
    await site.build(documents)
    site.twins[OLD].load("FLEX_COUNTER_TABLE", "PORT", {"FLEX_COUNTER_STATUS": "disable"})
    site.start(gate=False)
    await site.expect("Fabric", "f", "Converged")
    await start_job(site)
    await site.two_reads_of_each_switch(OLD)
    before = await documents_of(site, OLD)
    assert before["ledger"]["originals"]
    renamed = await copy_of(site, "Switch", OLD, NEW)
    renamed["spec"]["management"] |= {"address": address, "serverName": "127.0.0.1"}
    with never_cut(site):
        if first == "delete":
            await site.kube.delete(SWITCH, OLD)
            await site.two_reads_of_each_switch(OLD)
        await site.kube.create(SWITCH, renamed)
        await point_spine_at(site, NEW)
        if first == "apply":
            waiting = await site.expect("Switch", NEW, "SameSwitch")
            assert f"to rename it {NEW}, delete {OLD}" in condition(waiting)["message"]
            await site.kube.delete(SWITCH, OLD)
        await gone(site, "Switch", OLD)
        await site.expect("Switch", NEW, "Converged")
        await site.expect("Fabric", "f", "Converged")
        job = await site.expect("FabricIntent", "train", "Isolated", "red")
    assert {held["switch"] for held in job["status"]["holdings"]} == {NEW, "leaf-1-0"}
    after = await documents_of(site, NEW)
    assert after["ledger"]["originals"].items() >= before["ledger"]["originals"].items()
    for document in ("history", "jobs"):
        records = before[document]["records"]
        assert after[document]["records"][: len(records)] == records
    assert not await documents_of(site, OLD)

    await site.kube.delete(INTENT, "train", site.namespace("red"))
    await site.author("blue", "next", [0, 3])
    await site.expect("FabricIntent", "next", "Isolated", "blue")
    assert site.owners(OLD) == {"blue"}


async def test_a_switch_that_is_edited_to_look_like_another_keeps_its_allocated_ports(site):
    await site.running(gate=False)
    await start_job(site)
    with never_cut(site):
        ports = (await site.get("Switch", OLD))["spec"]["ports"]
        await site.patch("Switch", "leaf-1-0", {"ports": ports})
        await site.expect("Switch", "leaf-1-0", "DuplicateNic")
        await site.two_reads_of_each_switch(OLD, "leaf-1-0")
    job = await site.get("FabricIntent", "train", "red")
    assert {held["switch"] for held in job["status"]["holdings"]} == {OLD, "leaf-1-0"}


async def test_revoke_before_grant_outlasts_a_rename_to_an_address_that_does_not_answer(site):
    await site.running(gate=False)
    await start_job(site)
    await site.stop()
    site.server.faults[OLD].unreachable = True
    renamed = await copy_of(site, "Switch", OLD, NEW)
    renamed["spec"]["management"] |= {"address": "localhost", "serverName": "127.0.0.1"}
    await site.kube.create(SWITCH, renamed)
    await point_spine_at(site, NEW)
    await site.kube.delete(SWITCH, OLD)
    await site.kube.delete(INTENT, "train", site.namespace("red"))
    await site.author("blue", "next", [3, 4])
    site.start(gate=False)
    await site.expect("FabricIntent", "next", "SwitchUnread", "blue")
    await site.two_reads_of_each_switch(NEW, "leaf-1-0")
    assert await site.get("Switch", OLD)
    assert "blue" not in site.owners(OLD)
    assert ("n3", "n4") not in passing(site.twins["leaf-1-0"], load(clos(rails=1)).topologies["f"])
    site.server.faults[OLD].unreachable = False
    await site.expect("FabricIntent", "next", "Isolated", "blue")
    await gone(site, "Switch", OLD)
    assert not site.owners(OLD)
