"""What a switch's partners must have before it is interrupted or drained."""

import pytest

from railwright.executor import reading, writer
from railwright.planner.model import Unknown
from railwright.planner.static.compiled import Goal
from railwright.sonic.switch import Denied
from tests.executor.lab import lab_of
from tests.fabrics import clos, rendered, spec_of
from tests.fabrics import two_tiers as fabric
from tests.planner.rig import Rig


def with_borders(documents):
    """Each spine has a session with the same router outside the fabric."""
    spines = {"spine-0": 0, "spine-1": 2}
    for name, host in spines.items():
        port = {"name": "Ethernet64", "addresses": [f"10.70.0.{host}/31"]}
        spec_of(documents, name)["ports"].append(port | {"peer": {"external": "border"}})
    configs = rendered(documents)
    for name, host in spines.items():
        configs[name]["BGP_NEIGHBOR"][f"default|10.70.0.{host + 1}"] = {"asn": "65000"}
    return documents, configs


async def test_a_dead_session_to_a_shared_external_peer_stops_a_drain():
    documents, configs = with_borders(fabric())
    spec_of(documents, "spine-0")["state"] = "Maintenance"
    async with lab_of(documents, configs) as lab:
        for dead, reason in (({"10.70.0.3"}, "LastPath"), (set(), "Maintenance")):
            lab.twins["spine-1"].dead_sessions = dead
            await lab.apply(documents)
            assert lab.reasons["spine-0"] == reason


async def test_a_partner_that_does_not_tell_its_health_is_not_relied_on(monkeypatch):
    async def denied(*_):
        raise Denied("APPL_DB may not be read")

    for module in (reading, writer):
        monkeypatch.setattr(module, "read_health", denied)
    documents = fabric()
    spec_of(documents, "spine-0")["state"] = "Maintenance"
    async with lab_of(fabric()) as lab:
        await lab.apply(documents)
        assert lab.reasons["spine-0"] == "LastPath"


async def test_two_spines_that_each_lack_a_session_do_not_block_each_other_s_repair():
    async with lab_of(fabric()) as lab:
        for number in (0, 1):
            twin = lab.twins[f"spine-{number}"]
            peer, entry = [*twin.config["BGP_NEIGHBOR"].items()][number]
            twin.load("BGP_NEIGHBOR", peer, entry | {"admin_status": "down"})
        await lab.apply(fabric(), allow_disruption=True)
        assert lab.configs == rendered(fabric())


@pytest.mark.parametrize(("dead", "reason"), [(0, "Converged"), (8, "PartnerUnavailable")])
async def test_a_dead_nic_holds_back_only_a_change_to_its_own_host(dead, reason):
    documents = clos(3, rails=2, spines=0)
    async with lab_of(documents) as lab:
        lab.twins["leaf-0-1"].dead_links.add(f"Ethernet{dead}")
        spec_of(documents, "leaf-0-0")["ports"][2]["cableMeters"] = 300
        await lab.apply(documents, allow_disruption=True)
        assert lab.reasons["leaf-0-0"] == reason


async def test_sessions_that_both_spines_are_to_lose_can_be_taken_from_both():
    configs, spines = rendered(fabric()), {"spine-0", "spine-1"}
    for name in spines:
        del configs[name]["BGP_NEIGHBOR"], configs[name]["BGP_NEIGHBOR_AF"]
    async with lab_of(fabric(), configs) as lab:
        await lab.apply(fabric())
        assert all("BGP_NEIGHBOR" in lab.configs[name] for name in spines)
        await lab.apply(fabric(), allow_disruption=True, goal=Goal(to_unmanage=spines))
        assert not any("BGP_NEIGHBOR" in lab.configs[name] for name in spines)


def test_a_spine_in_graceful_shutdown_is_not_flapped_once_it_is_the_last_path():
    rig, documents = Rig(fabric(), allow_disruption=True), fabric()
    spec_of(documents, "spine-0")["state"] = "Maintenance"
    rig.update_topology(documents)
    rig.converge()
    rig.update_topology(fabric(cnp=5))
    rig.unreachable.add("spine-1")
    rig.planner.observe("spine-1", Unknown("powered off"))
    rig.converge()
    assert rig.twins["spine-0"].flaps == []
