"""What each protocol shows of BGP sessions under frrcfgd, and what it leaves unknown."""

import functools
import json
from contextlib import asynccontextmanager
from ipaddress import ip_interface
from types import SimpleNamespace

import pytest

from railwright.api.switch import Management
from railwright.lab.twin import VERSIONS, TwinServer, TwinSwitch
from railwright.sonic.bgp_summary import sessions_in
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.readings import read_health
from railwright.sonic.routes import MOST_ROUTES
from railwright.sonic.switch import SwitchError
from railwright.topology.neighbours import neighbours_of
from tests.chassis.systems import chassis
from tests.chassis.test_writing import clients
from tests.fabrics import clos, rendered, spec_of, topology_of

LEAF = "leaf-0-0"
FOURS, SIXES = {"10.64.0.1", "10.64.0.3"}, {"fd01::1", "fd01::3"}
BORDER = "10.70.0.1"
MANY = [f"172.16.{n // 256}.{n % 256}" for n in range(MOST_ROUTES + 1)]


@functools.cache
def fabric(underlay="Managed", spines=2):
    """Its links have IPv6, and its loopbacks have none."""
    documents = clos(2, rails=1, per_leaf=1, spines=spines)
    for spec in (d["spec"] for d in documents if d["kind"] == "Switch"):
        for port in (port for port in spec["ports"] if "switch" in port["peer"]):
            last = ip_interface(port["addresses"][0]).ip.packed[-1]
            port["addresses"].append(f"fd01::{last:x}/127")
    configs = rendered(documents)
    spec_of(documents, "f")["underlay"] = underlay
    return topology_of(documents), configs


@asynccontextmanager
async def cabled(version="202605", **options):
    topology, configs = fabric(**options)
    twins = {name: TwinSwitch(name, config, version) for name, config in configs.items()}
    async with TwinServer(twins.values()) as server:
        place = {"address": "127.0.0.1", "port": server.ports[LEAF]}
        management = Management.model_validate(place | {"transport": "InsecurePlaintext"})
        client, twin, tables = GnmiClient(management, Credentials()), twins[LEAF], []
        read_table = client.read_table
        client.read_table = lambda *path: tables.append(path[1]) or read_table(*path)

        async def sessions():
            health = await read_health(client, twin.config, neighbours_of(topology, LEAF))
            return health.sessions, health.unseen

        try:
            yield SimpleNamespace(twin=twin, twins=twins, sessions=sessions, tables=tables)
        finally:
            await client.close()


def add_border(twin, advertised):
    twin.load("INTERFACE", "Ethernet0|10.70.0.0/31", {})
    twin.load("BGP_NEIGHBOR", f"default|{BORDER}", {"asn": "65000"})
    twin.routes.advertised[BORDER] = advertised


def set_metadata(twin, **fields):
    found = twin.config.get("DEVICE_METADATA", {}).get("localhost", {})
    twin.load("DEVICE_METADATA", "localhost", found | fields)


@pytest.mark.parametrize("groups", ["disabled", "enabled"])
@pytest.mark.parametrize("version", VERSIONS)
async def test_gnmi_shows_both_families_without_reading_the_whole_table(version, groups):
    async with cabled(version) as lab:
        set_metadata(lab.twin, nexthop_group=groups)
        assert "NEIGH_STATE_TABLE" not in lab.twin.read_database("STATE_DB")
        assert await lab.sessions() == (FOURS | SIXES, set())
        lab.twin.dead_sessions = {"10.64.0.1"}
        assert await lab.sessions() == (FOURS - {"10.64.0.1"} | SIXES, set())
        assert "ROUTE_TABLE" not in lab.tables
        lab.twin.dead_sessions = {"fd01::3"}
        # Only FRR's summary can tell that one from a session that brings no route.
        unseen = {"fd01::3"} if version == "202505" else set()
        assert await lab.sessions() == (FOURS | {"fd01::1"}, unseen)


@pytest.mark.parametrize("groups", ["disabled", "enabled"])
async def test_a_route_to_the_peer_by_another_way_is_no_session(groups):
    async with cabled() as lab:
        set_metadata(lab.twin, nexthop_group=groups)
        for peer in FOURS:
            lab.twin.routes.advertised[peer] = ["10.0.0.3", "10.0.0.4"]
        assert await lab.sessions() == (FOURS | SIXES, set())
        lab.twin.dead_sessions = {"10.64.0.1"}
        assert await lab.sessions() == ({"10.64.0.3"} | SIXES, set())


async def test_many_dead_sessions_hide_no_live_one():
    async with cabled(spines=40) as lab:
        peers = sorted(peer for peer in lab.twin.sessions() if ":" not in peer)
        lab.twin.dead_sessions = {*peers[::2], *(p for p in lab.twin.sessions() if ":" in p)}
        assert await lab.sessions() == (set(peers[1::2]), set())


async def test_what_bgpmon_left_behind_is_not_believed():
    async with cabled() as lab:
        for value in ("false", "true"):
            set_metadata(lab.twin, frr_mgmt_framework_config=value)
        lab.twin.dead_sessions = {"10.64.0.1"}
        stale = lab.twin.read_database("STATE_DB")["NEIGH_STATE_TABLE"]
        assert stale["10.64.0.1"] == {"state": "Established"}
        assert await lab.sessions() == ({"10.64.0.3"} | SIXES, set())


@pytest.mark.parametrize(
    ("advertised", "is_seen", "reads_whole"),
    [
        (["0.0.0.0/0", *MANY], True, False),
        (["192.0.2.0/24"], True, True),
        ([], False, True),
        (MANY, False, False),
    ],
    ids=["a default route", "a small table", "no route", "a large table"],
)
async def test_a_peer_outside_the_fabric_is_up_or_else_unknown(advertised, is_seen, reads_whole):
    async with cabled() as lab:
        add_border(lab.twin, advertised)
        up, unseen = await lab.sessions()
        assert (BORDER in up, BORDER in unseen) == (is_seen, not is_seen)
        assert ("ROUTE_TABLE" in lab.tables) == reads_whole


async def test_a_switch_that_shows_no_session_at_all_has_no_health():
    async with cabled("202505", underlay="External") as lab:
        lab.twin.routes.advertised = dict.fromkeys(FOURS, MANY) | dict.fromkeys(SIXES, ())
        with pytest.raises(SwitchError, match="none of its BGP sessions"):
            await lab.sessions()


async def test_a_session_that_is_shut_or_has_no_link_is_known_to_be_down():
    async with cabled("202505", underlay="External") as lab:
        add_border(lab.twin, ["0.0.0.0/0"])
        lab.twin.load("BGP_NEIGHBOR", f"default|{BORDER}", {"admin_status": "down"})
        lab.twin.dead_links.add("Ethernet4")
        assert await lab.sessions() == ({"10.64.0.3", "fd01::3"}, set())


async def test_an_unnumbered_session_goes_by_its_port():
    async with cabled("202505") as lab:
        lab.twin.load("BGP_NEIGHBOR", "default|Ethernet0", {"asn": "65000"})
        assert "Ethernet0" in (await lab.sessions())[0]
        lab.twin.dead_sessions = {"Ethernet0"}
        assert await lab.sessions() == (FOURS | SIXES, {"Ethernet0"})


async def test_ssh_asks_frr_with_any_account_and_in_every_vrf(leaf):
    twin, client = leaf.switch, leaf.client()
    set_metadata(twin, frr_mgmt_framework_config="true")
    for key in [*twin.config.get("BGP_NEIGHBOR", ())]:
        twin.load("BGP_NEIGHBOR", key, None)
    for key in ("default|192.0.2.1", "default|FD09::1", "VrfRed|192.0.2.3"):
        twin.load("BGP_NEIGHBOR", key, {"asn": "65000"})
    leaf.machine.may_sudo, twin.dead_sessions = False, {"192.0.2.1"}
    health = await read_health(client, twin.config)
    assert (health.sessions, health.unseen) == ({"fd09::1", "192.0.2.3"}, set())
    leaf.machine.runs_bgpd = False
    assert not (await read_health(client, twin.config)).sessions


@pytest.mark.parametrize("state", ["Established", "Active"])
def test_a_links_session_is_not_confused_with_a_tenants_at_the_same_address(state):
    states = {"default": state, "VrfRed": "Active", "VrfBlue": "Established"}
    summary = {v: {"ipv4Unicast": {"peers": {"10.0.0.1": {"state": s}}}} for v, s in states.items()}
    assert sessions_in(json.dumps(summary)) == {"10.0.0.1": state == "Established"}


async def test_a_card_shows_each_session_behind_its_one_inband_port():
    neighbours = neighbours_of(topology_of(chassis(1)), "c-1-0")
    async with clients() as (server, zero, _):
        twin = server.switches["c-1-0"]
        (peer,) = twin.sessions()
        assert (await read_health(zero, twin.config, neighbours)).sessions == {peer}
        twin.dead_sessions = {peer}
        health = await read_health(zero, twin.config, neighbours)
        assert (health.sessions, health.unseen) == (set(), set())
