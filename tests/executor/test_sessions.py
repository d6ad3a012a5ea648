"""Rollouts under frrcfgd, where STATE_DB has no BGP session."""

from contextlib import asynccontextmanager

import pytest

from railwright.executor import connections
from railwright.executor.events import BatchEnded
from railwright.lab.twin.ssh import Login, SshServer
from railwright.sonic.credentials import Credentials
from railwright.sonic.ssh import SshClient
from tests.executor.lab import lab_of
from tests.executor.test_partners import with_borders
from tests.fabrics import spec_of, two_tiers

CANARY = "leaf-0-0"


def fabric(version="202605", protocol="Gnmi", **options):
    documents = two_tiers(nodes=2, spines=1, **options)
    for spec in (d["spec"] for d in documents if d["kind"] == "Switch"):
        spec["sonicVersion"], spec["management"]["protocol"] = version, protocol
        spec["loopbacks"].append(f"fd02::{spec['asn'] % 100 + 1}/128")
        for port in (port for port in spec["ports"] if "switch" in port["peer"]):
            port["addresses"].append(f"fd01::{port['addresses'][0][-4]}/127")
    return documents


@asynccontextmanager
async def over_ssh_too(lab, monkeypatch):
    async with SshServer(lab.server, Login(password="secret")) as server:

        def connect(management, _):
            port = server.ports[management.address.removesuffix(".invalid")]
            there = management.model_copy(update={"address": "127.0.0.1", "ssh_port": port})
            return SshClient(there, Credentials("admin", "secret", known_hosts=server.known_hosts))

        monkeypatch.setattr(connections, "ssh_client", connect)
        yield


@pytest.mark.parametrize("peer", ["10.64.0.1", "fd01::1"])
@pytest.mark.parametrize("protocol", ["Gnmi", "Ssh"])
@pytest.mark.parametrize("version", ["202505", "202605"])
async def test_a_rollout_stops_at_its_canary_when_a_session_dies(
    version, protocol, peer, monkeypatch
):
    async with lab_of(fabric(version, protocol)) as lab, over_ssh_too(lab, monkeypatch):
        canary = lab.twins[CANARY]
        canary.on_move = lambda _: canary.dead_sessions.add(peer)
        await lab.apply(fabric(version, protocol, weight=60))
        assert "NEIGH_STATE_TABLE" not in canary.read_database("STATE_DB")
        assert lab.planner.rollout_state.paused == f"{CANARY}: BGP to {peer} did not come back"
        assert {change.switch for change in lab.sent} == {CANARY}


async def test_a_session_that_cannot_be_seen_is_neither_relied_on_nor_called_up():
    async with lab_of(*with_borders(two_tiers(nodes=1))) as lab:
        lab.twins["spine-0"].routes.advertised["10.70.0.1"] = []
        lab.twins["spine-1"].routes.advertised["10.70.0.3"] = []
        documents, _ = with_borders(two_tiers(nodes=1, weight=60))
        await lab.apply(documents)
        unseen = [s for e in lab.events if isinstance(e, BatchEnded) for s in e.unseen]
        assert unseen == ["spine-0 to 10.70.0.1", "spine-1 to 10.70.0.3"]
        spec_of(documents, "spine-0")["state"] = "Maintenance"
        await lab.apply(documents)
        assert lab.reasons["spine-0"] == "LastPath"
