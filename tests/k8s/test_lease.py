import asyncio
import signal
import sys
import time
from pathlib import Path

import pytest

from railwright.k8s.kinds import CONFIG_MAP, LEASE
from railwright.k8s.lease import Leadership, LeadershipLost
from railwright.k8s.transport import KubeError, NotFound
from railwright.sonic import leader_term
from tests.k8s.support import config_map, running, until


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


@pytest.fixture
def clocks(monkeypatch):
    """Seconds to add to each clock. The event loop's timers take no notice."""
    ahead = {"monotonic": 0, "time": 0}
    for name in ahead:
        monkeypatch.setattr(
            leader_term, name, lambda name=name: getattr(time, name)() + ahead[name]
        )
    return ahead


@pytest.mark.parametrize(
    "jump",
    [{"monotonic": 500, "time": 500}, {"time": 500}, {"monotonic": 500, "time": -500}],
    ids=["paused", "suspended", "paused and set back"],
)
async def test_nothing_is_written_after_the_term(candidate, kube, namespace, clocks, jump):
    leader = candidate("leader", duration=600)
    await leader.acquire()
    with leader.term.as_current():
        await kube.create(CONFIG_MAP, config_map(namespace, "a", value="in time"))
        clocks.update(jump)
        for write in (
            kube.create(CONFIG_MAP, config_map(namespace, "b")),
            kube.apply(CONFIG_MAP, config_map(namespace, "a", value="late")),
            kube.delete(CONFIG_MAP, "a", namespace),
        ):
            with pytest.raises(KubeError, match="not sent"):
                await asyncio.create_task(write)
        clocks.update(monotonic=0, time=0)
        with pytest.raises(LeadershipLost, match="in time"):
            await leader.hold()
    await kube.create(CONFIG_MAP, config_map(namespace, "c", value="no leader's"))
    stored = await kube.list(CONFIG_MAP, namespace)
    assert [item["data"]["value"] for item in stored] == ["in time", "no leader's"]


async def test_a_write_that_was_still_connecting_is_not_sent(
    candidate, kube, remote, network, namespace, clocks
):
    leader = candidate("leader", duration=600)
    await leader.acquire()
    network.on_connection = lambda: clocks.update(monotonic=500, time=500)
    with leader.term.as_current(), pytest.raises(KubeError, match="not sent"):
        await remote.create(CONFIG_MAP, config_map(namespace, "a"))
    assert await kube.list(CONFIG_MAP, namespace) == []


async def test_a_lease_that_is_taken_away_stops_writes_at_once(candidate, kube, namespace):
    leader = candidate("leader", duration=6)
    await leader.acquire()
    await kube.delete(LEASE, "fabric", namespace)
    with pytest.raises(LeadershipLost):
        await leader.hold()
    with leader.term.as_current(), pytest.raises(KubeError, match="not sent"):
        await kube.create(CONFIG_MAP, config_map(namespace, "a"))


PAUSED_LEADER = """
import asyncio, os, pathlib, signal, sys
from railwright.k8s import client, lease

async def main(kubeconfig, namespace):
    async with client.KubeClient.connect(pathlib.Path(kubeconfig)) as kube:
        leader = lease.Leadership(kube, namespace, "fabric", "paused", duration=2)
        await leader.acquire()
        client.REQUEST_SECONDS, get = 1, kube.get

        async def pause_in_mid_renewal(*args):
            kube.get = get
            asyncio.get_running_loop().call_soon(os.kill, os.getpid(), signal.SIGSTOP)
            return await get(*args)

        kube.get = pause_in_mid_renewal
        try:
            await leader.hold()
        except lease.LeadershipLost as lost:
            print(lost)

asyncio.run(main(*sys.argv[1:]))
"""


async def test_a_process_paused_in_mid_renewal_gives_up(
    candidate, remote, network, namespace, tmp_path
):
    """Its renewals then keep failing, so only its own clock can tell it."""
    command = (sys.executable, "-c", PAUSED_LEADER, tmp_path / "far", namespace)
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        await until(lambda: "(stopped)" in Path(f"/proc/{process.pid}/status").read_text())
        assert await candidate("rival").acquire() is False
        network.go_down()
        process.send_signal(signal.SIGCONT)
        said, _ = await asyncio.wait_for(process.communicate(), 30)
        assert said == b"Could not renew the Lease fabric in time\n"
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
