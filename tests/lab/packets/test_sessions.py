"""What Railwright makes of real FRR's sessions, from its summary and from the routes alone."""

import asyncio
import json

import pytest

from railwright.sonic.bgp_summary import sessions_in
from railwright.sonic.sessions import read_sessions
from railwright.topology.neighbours import neighbours_of
from tests.fabrics import rendered, topology_of
from tests.lab.packets.fabrics import LEAF, SPINE, dual_stack, twins_of, without_acls


class Routes:
    """A 202505 switch over gNMI, whose APPL_DB has the routes that zebra installed."""

    asks_frr = False

    def __init__(self, lab, switch):
        shown = (lab.run(switch, "ip", "-json", family, "route") for family in ("-4", "-6"))
        self.routes = {
            route["dst"]: {
                "protocol": route.get("protocol"),
                "nexthop": ",".join(hop.get("gateway", "0.0.0.0") for hop in hops),
                "ifname": ",".join(hop.get("dev", "") for hop in hops),
            }
            for text in shown
            for route in json.loads(text)
            for hops in [route.get("nexthops", [route])]
        }

    async def read_bgp_summary(self, **_):
        return {}

    async def read_keys(self, _database, _table, kinds):
        return {key: self.routes[key] for keys in kinds for key in keys if key in self.routes}


@pytest.fixture
def lab(lab_for):
    return lab_for(dual_stack(), twins_of(without_acls(rendered(dual_stack()))))


def told(lab, switch, scope=""):
    router = lab.network.switches[switch].router
    return sessions_in(router.ask("bgpd", f"show bgp {scope}summary json"))


def inferred(lab, switch):
    config, neighbours = lab.twins[switch].config, neighbours_of(topology_of(dual_stack()), switch)
    return asyncio.run(read_sessions(Routes(lab, switch), config, config["PORT"], neighbours))


def test_the_summary_and_the_routes_agree_when_the_far_end_drops_sessions(lab):
    peers = set(lab.twins[LEAF].sessions())
    assert {":" in peer for peer in peers} == {False, True}
    assert told(lab, LEAF) == told(lab, LEAF, "vrf all ") == dict.fromkeys(peers, True)
    assert inferred(lab, LEAF) == (peers, set())

    spine = lab.twins[SPINE]
    for key, entry in spine.config["BGP_NEIGHBOR"].items():
        if entry["name"] == LEAF:
            spine.load("BGP_NEIGHBOR", key, entry | {"admin_status": "down"})
    lab.settle()
    entries = lab.twins[LEAF].config["BGP_NEIGHBOR"].items()
    left = {key.partition("|")[2] for key, entry in entries if entry["name"] != SPINE}
    assert told(lab, LEAF) == {peer: peer in left for peer in peers}
    assert inferred(lab, LEAF) == (left, set())


def test_routes_still_show_the_sessions_of_a_drained_spine(lab):
    spine = lab.twins[SPINE]
    router = spine.config["BGP_GLOBALS"]["default"]
    spine.load("BGP_GLOBALS", "default", router | {"graceful_shutdown": "true"})
    lab.settle()
    for name in (LEAF, SPINE):
        assert inferred(lab, name) == (set(lab.twins[name].sessions()), set())
