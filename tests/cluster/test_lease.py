import asyncio

import pytest

from railwright.kube.client import LEASE, KubeError, NotFound
from railwright.kube.lease import Leadership, LeadershipLost
from tests.cluster.support import running, until


@pytest.fixture
def candidate(kube, namespace):
    def make(identity, client=kube, duration=2):
        return Leadership(client, namespace, "fabric", identity, duration=duration)

    return make


@pytest.fixture
def spec(kube, namespace):
    async def read():
        return (await kube.get(LEASE, "fabric", namespace))["spec"]

    return read


@pytest.mark.parametrize("clean", [True, False])
async def test_a_release_says_whether_it_was_clean(candidate, spec, clean):
    first = candidate("first", duration=600)
    assert await first.acquire() is True
    await first.release(clean=clean)
    assert await asyncio.wait_for(candidate("second").acquire(), 30) is clean
    assert (await spec())["holderIdentity"] == "second"
    assert (await spec())["leaseTransitions"] == 1


async def test_a_crash_after_a_clean_handover_is_not_clean(candidate):
    first = candidate("first")
    await first.acquire()
    await first.release(clean=True)
    await candidate("restarting", duration=1).acquire()
    assert await candidate("restarting").acquire() is False


async def test_one_of_many_wins(candidate, spec):
    async with asyncio.TaskGroup() as group:
        races = {name: group.create_task(candidate(name, duration=600).acquire()) for name in "abc"}
        await asyncio.wait(races.values(), return_when=asyncio.FIRST_COMPLETED)
        holder = (await spec())["holderIdentity"]
        assert [name for name, race in races.items() if not race.cancel()] == [holder]


async def test_a_leader_lasts_until_cut_off_and_stops_first(candidate, spec, remote, network):
    leader = candidate("leader", remote)
    await leader.acquire()
    renewals = set()

    async def renewed_beyond_one_duration():
        renewals.add((await spec())["renewTime"])
        return len(renewals) > 12

    async with running(leader.hold()) as holding, running(candidate("rival").acquire()) as rival:
        network.reset()
        await until(renewed_beyond_one_duration)
        assert not rival.done()

        network.go_down()
        with pytest.raises(LeadershipLost, match="in time"):
            await holding
        assert (await spec())["holderIdentity"] == "leader"
        await leader.release(clean=True)
        assert await rival is False

    network.come_up()
    await leader.release(clean=True)
    assert (await spec())["holderIdentity"] == "rival"


async def test_a_deleted_lease_ends_the_term(candidate, kube, namespace):
    leader = candidate("leader")
    await leader.acquire()
    await kube.delete(LEASE, "fabric", namespace)
    with pytest.raises(LeadershipLost, match="taken over or deleted"):
        await leader.hold()


async def test_a_missing_namespace_is_not_waited_for(kube):
    with pytest.raises(NotFound, match='namespaces "absent" not found'):
        await Leadership(kube, "absent", "fabric", "me").acquire()


async def test_a_replica_that_has_a_lease_lets_an_idle_one_take_the_next(kube, namespace):
    busy, idle = set(), set()
    await Leadership(kube, namespace, "first", "busy", duration=600, held=busy).acquire()
    eager = Leadership(kube, namespace, "second", "busy", duration=600, held=busy)
    async with running(eager.acquire()):
        await asyncio.sleep(0.2)
        await Leadership(kube, namespace, "second", "idle", duration=600, held=idle).acquire()
    assert (busy, idle) == ({"first"}, {"second"})


async def test_an_api_server_that_has_yet_to_read_its_roles_is_waited_for(kube, candidate):
    get, refusals = kube.get, [KubeError("forbidden", 403)]

    async def starting(*args):
        if refusals:
            raise refusals.pop()
        return await get(*args)

    kube.get = starting
    assert (await candidate("standby").acquire(), refusals) == (True, [])
