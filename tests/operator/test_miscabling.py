from railwright.k8s import kinds
from railwright.operator.metrics import Metrics
from railwright.topology.cabling import PortId
from tests.fabrics import clos, topology_of
from tests.lab.cables import swap_cables
from tests.operator.site import condition, eventually

LEAF = "leaf-0-0"


async def test_a_pod_on_a_swapped_cable_is_held_until_the_cable_is_moved_back(site, monkeypatch):
    made, init = [], Metrics.__init__
    monkeypatch.setattr(Metrics, "__init__", lambda self: (init(self), made.append(self))[0])

    def swap():
        ports = PortId(LEAF, "Ethernet0"), PortId(LEAF, "Ethernet4")
        swap_cables(topology_of(clos(rails=1)), site.twins, *ports)

    def gauge():
        labels = {"fabric": "f", "switch": LEAF}
        return made[-1].registry.get_sample_value("railwright_ports_miscabled", labels)

    async def has_event():
        events = await site.kube.list(kinds.EVENT, "default")
        about = {(e["involvedObject"]["name"], e["reason"], e["type"]) for e in events}
        return (LEAF, "Miscabled", "Warning") in about

    await site.running()
    swap()
    switch = await site.expect("Switch", LEAF, "Miscabled", of="Cabled")
    assert (
        "Ethernet4 has LLDP neighbour n0 nic0, not n1 nic0"
        in condition(switch, "Cabled")["message"]
    )
    assert (condition(switch)["reason"], gauge()) == ("Converged", 2)
    await eventually(has_event)

    await site.submit("red", "job", [0, 3])
    await site.expect_intents("red", {"job": ([0, 3], "Miscabled")})
    await site.expect_held("red", {0: True, 3: False})
    assert site.owners(LEAF) == set()

    swap()
    await site.expect_held("red", {0: False, 3: False})
    await site.expect("Switch", LEAF, "NoMiscabling", of="Cabled")
    assert gauge() == 0
