import pytest

from railwright.k8s.kinds import LEASE
from railwright.k8s.lease import Leadership
from railwright.k8s.leases import Leases
from tests.k8s.support import running, until

NOTE = "railwright.dev/note"


@pytest.fixture
def leases(kube, namespace):
    return Leases(kube, namespace, 0.05)


async def test_a_lease_that_was_only_listed_may_be_held_but_is_not_known_to_be(
    kube, namespace, leases
):
    await Leadership(kube, namespace, "one", "gone", duration=2).acquire()
    async with running(leases.watch.run()):
        await leases.watch.synced.wait()
        assert (leases.held("one").holder, leases.renewed("one")) == ("gone", None)
        await leases.until(leases.expired)
        assert leases.held("one") is None


async def test_a_deleted_lease_is_held_until_it_would_have_expired(kube, namespace, leases):
    async with running(leases.watch.run()):
        await leases.watch.synced.wait()
        await Leadership(kube, namespace, "one", "a", duration=600).acquire()
        await kube.delete(LEASE, "one", namespace)
        await leases.watch.catch_up()
        await until(lambda: leases.get("one") and not leases.watch.items)
        assert leases.held("one").holder == "a"


async def test_annotations_pass_to_the_next_holder_unless_one_between_ignored_them(kube, namespace):
    first, second = (Leadership(kube, namespace, "one", name, duration=600) for name in "ab")
    await first.acquire()
    await kube.patch(LEASE, "one", {"metadata": {"annotations": {"theirs": "kept"}}}, namespace)
    async with running(first.hold()):
        await first.annotate({NOTE: "from a"})
    await first.release(clean=True)
    await second.acquire()
    assert second.annotations[NOTE] == "from a"

    released = {"holderIdentity": None, "acquireTime": "2026-01-01T00:00:00.000000Z"}
    await kube.patch(LEASE, "one", {"spec": released}, namespace)
    await first.acquire()
    annotations = (await kube.get(LEASE, "one", namespace))["metadata"]["annotations"]
    assert (NOTE in annotations, annotations["theirs"]) == (False, "kept")


async def test_a_late_renewal_counts_as_a_lapse_and_a_timely_one_does_not(kube, namespace, leases):
    async def lapses_at_renewal(name, duration):
        lease = Leadership(kube, namespace, name, "a", duration=duration)
        await lease.acquire()
        await until(lambda: leases.get(name))
        await leases.until(lambda: duration > 1 or not leases.renewed(name))
        before, renewal = leases.lapses, {"renewTime": "2030-01-01T00:00:00.000000Z"}
        await kube.patch(LEASE, name, {"spec": renewal}, namespace)
        await until(lambda: leases.get(name).renew_time == renewal["renewTime"])
        return leases.lapses - before

    async with running(leases.watch.run()):
        await leases.watch.synced.wait()
        assert [await lapses_at_renewal("late", 1), await lapses_at_renewal("timely", 600)] == [
            1,
            0,
        ]
