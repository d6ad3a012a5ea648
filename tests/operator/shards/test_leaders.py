"""Replicas come and go, and Switches change plane."""

import asyncio
from contextlib import suppress

from railwright.k8s import kinds
from railwright.k8s.lease import RELEASED_CLEANLY
from railwright.k8s.names import PLANE_PREFIX, REPLICA_PREFIX
from tests.fabrics import spec_of
from tests.operator.chart import NAMESPACE
from tests.operator.shards.split import LEASE_SECONDS, in_planes
from tests.operator.shards.test_jobs import startable, why_held
from tests.operator.site import eventually


async def lease_names(site, prefix):
    names = (lease["metadata"]["name"] for lease in await site.kube.list(kinds.LEASE, NAMESPACE))
    return [name for name in names if name.startswith(prefix)]


async def is_whole(site):
    status = (await site.get("Fabric", "f"))["status"]
    return "planes" not in status and not await lease_names(site, PLANE_PREFIX)


async def test_planes_are_shared_out_again_when_a_replica_comes_or_goes(split):
    site = await split.site.running(
        in_planes(4), identity="a", lease_seconds=LEASE_SECONDS, sharding=True
    )
    await site.submit("red", "train", [0, 2])
    await site.expect_running_pods("red", 2)
    assert await is_whole(site)
    rules = {name: twin.config.get("ACL_RULE") for name, twin in site.twins.items()}
    lost = []
    for twin in site.twins.values():
        twin.on_move = lambda t: (
            lost.append(t.name) if t.config.get("ACL_RULE") != rules[t.name] else 0
        )

    split.start("b")
    await split.expect_leaders("aabb")
    split.start("c")
    split.start("d")
    await split.expect_leaders("abcd")
    await split.stop("c")
    await split.stop("d")
    await split.expect_leaders("aabb")
    await split.expect_converged()
    await site.expect_intents("red", {"train": ([0, 2], "Isolated")})
    await site.expect_held("red", {0: False, 2: False})
    assert (lost, len(await lease_names(site, REPLICA_PREFIX))) == ([], 2)

    await split.stop("b")
    await site.stop()
    split.start_first()
    await eventually(lambda: is_whole(site))
    await site.nodes.finish(site.namespace("red"), "train")
    await site.expect_intents("red", {})
    assert lost


async def test_a_clean_handover_of_a_plane_sends_no_set(split):
    site = (await split.running()).site
    await split.two_reads_of_each_switch()
    before = site.sets()
    if await split.plane_of("b") == 0:
        await split.stop("b")
    else:
        await site.stop()
    await eventually(lambda: one_leads_all(split))
    await split.expect_converged()
    await site.author("red", "job", [0])
    await site.expect("FabricIntent", "job", "Isolated", "red")
    assert {name for name, count in site.sets().items() if count != before[name]} == {
        "leaf-0-0",
        "leaf-0-1",
    }


async def one_leads_all(split):
    holders = {*(await split.leaders()).values()}
    return len(holders) == 1 and None not in holders


async def test_a_fabric_with_a_link_between_planes_is_made_whole(split):
    site = (await split.running()).site
    await site.patch("Switch", "leaf-1-1", {"plane": 0})
    await eventually(lambda: is_whole(site))
    await site.expect("Fabric", "f", "SwitchesStalled")
    await site.patch("Switch", "leaf-1-1", {"plane": 1})
    await split.expect_leaders("ab")


async def test_a_plane_takes_on_a_switch_only_once_its_last_leader_has_let_go(split):
    documents = in_planes(3, nodes=2, spines=2)
    for name in ("leaf-0-0", "leaf-0-1", "leaf-0-2"):  # The second spines are left uncabled.
        spec_of(documents, name)["ports"].pop()
        spec_of(documents, f"spine-1-{name[-1]}")["ports"] = []
    site = (await split.running(documents, others="bc")).site
    leaders = await split.leaders()
    old = next(plane for plane in (1, 2) if leaders[plane] != "a")
    new, moved = 3 - old, f"spine-1-{old}"
    split.deaf_to[leaders[old]].add("Switch")
    split.forget_events()
    await site.patch("Switch", moved, {"plane": new})

    async def is_taken_on():
        return moved in split.read_by(leaders[new])

    with suppress(TimeoutError):
        await asyncio.wait_for(eventually(is_taken_on), LEASE_SECONDS)
    assert moved in split.read_by(leaders[old])
    assert not await is_taken_on()
    split.deaf_to.clear()
    await split.expect_converged()
    split.forget_events()

    async def readers():
        return {name for name in "abc" if moved in split.read_by(name)}

    await eventually(readers, {(await split.leaders())[new]})


async def test_planes_are_given_up_to_a_leader_of_a_release_without_shards(split):
    site = (await split.running()).site
    spec = {"holderIdentity": "older", "acquireTime": "2026-01-01T00:00:00.000000Z"}
    taken = {"metadata": {"annotations": {RELEASED_CLEANLY: None}}}
    taken["spec"] = spec | {"leaseDurationSeconds": 3600}
    await site.kube.patch(kinds.LEASE, "railwright-f", taken, NAMESPACE)
    await eventually(split.leaders, {0: "older", 1: None})


async def test_no_pod_starts_on_the_word_of_a_planes_last_leader(split):
    site = (await split.running()).site
    slow = site.server.faults["leaf-0-0"].hold_next()
    await site.submit("red", "train", [0])
    await eventually(lambda: startable(site), ["0"])
    lease = f"{PLANE_PREFIX}1.f"
    stuck = {"holderIdentity": "stuck", "acquireTime": "2026-01-01T00:00:00.000000Z"}
    stuck["leaseDurationSeconds"] = 3600
    await site.kube.patch(kinds.LEASE, lease, {"spec": stuck}, NAMESPACE)
    slow.release()

    async def has_rules():
        return bool(site.owners("leaf-0-0"))

    await eventually(has_rules)
    await eventually(lambda: why_held(site, "red"), {"Programming"})
    await site.expect_held("red", {0: True})
    await site.kube.patch(kinds.LEASE, lease, {"spec": {"holderIdentity": None}}, NAMESPACE)
    await site.expect_running_pods("red", 1)
