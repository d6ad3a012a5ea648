"""Tenant prefixes through the real writers: the ledger, the reads and clearing over SSH."""

import json
from dataclasses import replace

from railwright.executor import connections
from railwright.lab.twin.ssh import Login, SshServer
from railwright.sonic.credentials import Credentials
from railwright.sonic.ssh import SshClient
from tests.executor.lab import TIMING, lab_of
from tests.fabrics import clos, intent
from tests.planner.samples import RED, RED6, compact, with_prefixes
from tests.planner.simulation import release_if_ready

LEAF = "leaf-0-0"
HEARD = {("Ethernet0", "10.200.0.1"), ("Ethernet0", "fd00:0:c8::1")}


def fabric(**isolation):
    documents = clos(1, rails=1, spines=0, ipv6=True, isolation=isolation)
    return with_prefixes(documents, red=[RED, RED6])


async def run_reds_job(lab):
    await lab.apply([*fabric(), intent("red/a", [0])])
    assert release_if_ready(lab.planner, "red/a").reason == "Isolated"
    assert all(lab.twins[LEAF].hear(*neighbour) for neighbour in HEARD)


async def test_the_ledger_has_the_prefix_and_the_address_before_the_switch_does():
    async with lab_of(fabric(), compact(fabric())) as lab:
        ledgers = []
        lab.twins[LEAF].on_move = lambda _: ledgers.append(
            lab.state_store.documents[LEAF, "ledger"]
        )
        await run_reds_job(lab)
    first = json.loads(ledgers[0])
    assert first["prefixes"] == [["red", RED], ["red", RED6]]
    assert first["originals"]["INTERFACE|Ethernet0|10.200.0.0/31"] is None


async def test_a_handover_waits_for_the_neighbours_and_goes_on_when_someone_clears_them():
    async with lab_of(fabric(), compact(fabric())) as lab:
        await run_reds_job(lab)
        reasons = []

        def clear_once_refused(_):
            reasons.append(release_if_ready(lab.planner, "blue/b").reason)
            if reasons.count("NeighbourLingers") == 3:
                lab.twins[LEAF].interfaces.neighbours.clear()

        lab.on_event = clear_once_refused
        await lab.apply([*fabric(), intent("blue/b", [0])])
        assert (reasons.count("NeighbourLingers"), reasons[-1]) == (3, "Isolated")


async def test_it_clears_them_itself_if_asked_and_says_when_it_cannot(monkeypatch):
    after = [*fabric(clearNeighbours=True), intent("blue/b", [0])]
    async with (
        lab_of(fabric(), compact(fabric())) as lab,
        SshServer(lab.server, Login(password="right")) as ssh,
    ):

        def log_in_with(password):
            def client(management, _):
                place = {"address": "127.0.0.1", "ssh_port": ssh.ports[LEAF]}
                login = Credentials("admin", password, known_hosts=ssh.known_hosts)
                return SshClient(management.model_copy(update=place), login)

            monkeypatch.setattr(connections, "ssh_client", client)

        await run_reds_job(lab)
        log_in_with("wrong")
        await lab.apply(after, timing=replace(TIMING, programming=0, tuning_deferral=0))
        message = release_if_ready(lab.planner, "blue/b").message
        assert "the password" in message
        assert message.endswith("`sonic-clear ndp fd00:0:c8::1` there")
        log_in_with("right")
        await lab.apply(after)
        assert release_if_ready(lab.planner, "blue/b").reason == "Isolated"
