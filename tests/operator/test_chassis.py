"""Two line cards, each with two ASICs behind one gNMI port."""

from railwright.k8s.store import INTENT
from tests.chassis.systems import chassis


def reached(site, switch, port):
    return {n for n in range(4) if site.twins[switch].send(port, f"10.128.0.{2 * n + 1}")}


async def test_jobs_on_a_chassis_through_a_handover_a_restart_and_a_takeover(site):
    await site.running(chassis(), gate=False)
    await site.submit("red", "train", [0, 1, 2])
    await site.expect_intents("red", {"train": ([0, 1, 2], "Isolated")})
    await site.author("blue", "next", [1, 3])
    await site.nodes.finish(site.namespace("red"), "train")
    await site.expect_intents("blue", {"next": ([1, 3], "Isolated")})
    await site.expect_intents("red", {})
    assert [site.owners(name) for name in site.twins] == [set(), {"blue"}, set(), {"blue"}]

    await site.expect("Fabric", "f", "Converged")
    await site.two_reads_of_each_switch()
    await site.stop()
    sets = site.sets()
    site.start(gate=False)
    await site.two_reads_of_each_switch()
    assert site.sets() == sets
    assert [card.overlaps for card in site.server.cards.values()] == [0] * 4

    # The leader dies in a Set to one ASIC. Its successor cannot know that the card is taken.
    late = site.server.faults["c-1-0"].hold_next(after_moves=0)
    await site.author("red", "brief", [0])
    await late.reached.wait()
    await site.stop()
    await site.kube.delete(INTENT, "brief", site.namespace("red"))
    await site.author("green", "last", [0, 2])
    site.start(gate=False)
    await site.two_reads_of_each_switch("c-2-0", "c-2-1")
    late.release()
    await site.expect_intents("green", {"last": ([0, 2], "Isolated")})
    await site.expect_intents("red", {})
    await site.expect("Fabric", "f", "Converged")
    assert reached(site, "c-1-0", "Ethernet0") == {0, 2}
    assert reached(site, "c-1-1", "Ethernet144") == {1, 3}
    assert [twin.flaps for twin in site.twins.values()] == [[]] * 4


async def test_a_change_that_waits_for_its_card_is_decided_only_at_its_turn(site):
    await site.running(chassis(1), gate=False)
    slow = site.server.faults["c-1-0"].hold_next(after_moves=0)
    await site.author("red", "first", [0])
    await slow.reached.wait()
    await site.author("blue", "second", [1])
    await site.expect("FabricIntent", "second", "Programming", "blue")
    await site.patch("Fabric", "f", {"suspend": True})
    await site.expect("Fabric", "f", "Suspended")
    slow.release()
    await site.two_reads_of_each_switch()
    assert (site.owners("c-1-0"), site.owners("c-1-1")) == ({"red"}, set())
