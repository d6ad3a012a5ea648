"""A card's ASICs behind one gNMI port."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from railwright.api.switch import Management
from railwright.compiler.markers import INERT
from railwright.configdb.patch import Op
from railwright.executor.connections import Connections
from railwright.lab.twin import TwinServer, TwinSwitch
from railwright.lab.twin.ssh import Login, SshServer
from railwright.lab.twin_fabric.boot import running_twins
from railwright.sonic.card import Card
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.readings import read_interfaces
from railwright.sonic.switch import SwitchError
from tests.chassis.systems import chassis
from tests.cli.conftest import command
from tests.fabrics import intent, load, rendered, topology_of, write

ADD = [Op("add", ("SCHEDULER", "RW_X"), {"type": "STRICT"})]
ROTATE = [Op("remove", ("SCHEDULER", "RW_FENCE_1")), Op("add", ("SCHEDULER", "RW_FENCE_2"), INERT)]


@asynccontextmanager
async def clients(card=None, asics=("asic0", "asic1")):
    twins = [TwinSwitch(name, config) for name, config in rendered(chassis(1)).items()]
    cards = {"c-lc1": {"asic0": "c-1-0", "asic1": "c-1-1"}}
    async with TwinServer(twins, cards=cards) as server, AsyncExitStack() as stack:
        place = Management(
            address="127.0.0.1", port=server.ports["c-1-1"], transport="InsecurePlaintext"
        )
        opened = [GnmiClient(place, Credentials(), asic=asic, card=card) for asic in asics]
        for client in opened:
            stack.push_async_callback(client.close)
        yield server, *opened


async def test_each_instance_has_its_own_databases_even_during_anothers_set():
    async with clients(asics=("asic0", "asic1", "localhost", "asic2")) as (
        server,
        zero,
        one,
        host,
        absent,
    ):
        assert "Ethernet144" in await one.read_table("APPL_DB", "PORT_TABLE")
        assert (await host.read_config()).keys() == {"DEVICE_METADATA"}
        with pytest.raises(SwitchError, match="Invalid target"):
            await absent.read_config()
        hold = server.faults["c-1-0"].hold_next(after_moves=1)
        sending = asyncio.create_task(zero.write(ADD))
        await hold.reached.wait()
        assert await one.read_config() == server.switches["c-1-1"].config
        assert "RW_X" not in (await zero.read_config())["SCHEDULER"]
        hold.release()
        await sending
        assert ["RW_X" in twin.config["SCHEDULER"] for twin in server.switches.values()] == [
            True,
            False,
        ]


@pytest.mark.parametrize("takes_turns", [True, False])
async def test_two_sets_at_once_both_land_only_if_they_take_turns(takes_turns):
    async with clients(Card(800) if takes_turns else None) as (server, zero, one):
        card, hold = server.cards["c-1-0"], server.faults["c-1-0"].hold_next(after_moves=0)
        first = asyncio.create_task(zero.write(ADD))
        await hold.reached.wait()
        second = asyncio.create_task(one.write(ADD))
        await one.read_config()
        while not (takes_turns or card.overlaps):
            await one.read_config()
        hold.release()
        errors = await asyncio.gather(first, second, return_exceptions=True)
        assert (card.overlaps, errors[0]) == (0 if takes_turns else 1, None)
        assert errors[1] is None if takes_turns else "config.cp.json" in str(errors[1])


@pytest.mark.parametrize("rotation_times_out", [False, True])
async def test_a_set_that_may_still_land_keeps_the_card_until_its_token_is_rotated(
    rotation_times_out,
):
    async with clients(Card(800, patience=0)) as (server, zero, one):
        errors = server.faults["c-1-0"]
        await zero.read_config()
        errors.time_out_next, hold = True, errors.hold_next(after_moves=0)
        with pytest.raises(SwitchError, match="Timeout"):
            await zero.write(ADD)
        await zero.read_config()
        with pytest.raises(SwitchError, match="asic0 of the same card may still be") as raised:
            await one.write(ADD)
        assert not raised.value.may_land
        hold.release()
        errors.time_out_next = rotation_times_out
        await asyncio.gather(zero.write(ROTATE), return_exceptions=True)
        await server.settle()
        await zero.read_config()
        await one.write(ADD)
        assert server.cards["c-1-0"].overlaps == 0


@pytest.mark.parametrize("longest_set", [0, 800])
async def test_a_cancelled_set_keeps_the_card_for_as_long_as_one_can_run(longest_set):
    card = Card(longest_set, patience=0)

    async def send(asic, seconds):
        async with card.sending(asic):
            await asyncio.sleep(seconds)

    with pytest.raises(TimeoutError):
        await asyncio.wait_for(send("asic0", 60), 0.001)
    [error] = await asyncio.gather(send("asic1", 0), return_exceptions=True)
    assert isinstance(error, SwitchError) == bool(longest_set)


async def test_ssh_clears_a_neighbour_in_the_asics_namespace_and_writes_nothing():
    target, topology = "c-1-1", topology_of(chassis(1))
    async with clients(asics=()) as (server,), SshServer(server, Login(password="pw")) as ssh:

        async def credentials():
            return Credentials("admin", "pw", known_hosts=ssh.known_hosts)

        connections = Connections(credentials, topology=lambda: topology)
        place = Management(address="127.0.0.1", sshPort=ssh.ports["c-1-1"], protocol="Ssh")
        with pytest.raises(SwitchError, match="asic1 of a line card, which only gNMI reaches"):
            await connections.to(target, place)
        twin, shell = server.switches["c-1-1"], await connections.over_ssh(target, place)
        assert twin.hear("Ethernet144", "10.128.0.3")
        await shell.clear_neighbour("10.128.0.3")
        assert twin.interfaces.neighbours == set()
        await shell.load(ADD)
        assert [n for n, t in server.switches.items() if "RW_X" in t.saved["SCHEDULER"]] == [
            "c-1-1"
        ]
        await connections.close()


async def test_the_copies_of_other_asics_neighbours_are_not_taken_for_its_own():
    async with clients(asics=["asic0"]) as (server, zero):
        own = ("Ethernet0", "10.128.0.1")
        server.switches["c-1-0"].interfaces.neighbours |= {own, ("Ethernet-IB0", "10.128.0.3")}
        assert (await read_interfaces(zero)).neighbours == {own}


async def test_two_tenants_are_applied_and_proved_on_two_cards_through_a_timeout(tmp_path):
    inputs = load(chassis())
    async with running_twins(inputs) as twins:
        jobs = [intent("red/a", [0, 3]), intent("blue/b", [1, 2])]
        files = f"-f {write(tmp_path / 'lab.yaml', [*twins.manifests, *jobs])}"
        assert "MembersCut" in await command(f"verify {files}", status=1)
        twins.server.faults["c-2-0"].time_out_next = True
        result = await command(f"apply {files} --state {tmp_path}/state -o json")
        assert "Proved" in await command(f"verify {files}")
        assert "directLoad" not in await command(f"doctor {files}")
        server = twins.server
        assert {sent["switch"] for sent in result["sets"]} == server.switches.keys()
        assert len({*server.ports.values()}) == 2
        assert [card.overlaps for card in server.cards.values()] == [0] * 4
        red = server.switches["c-1-0"]
        reached = [red.send("Ethernet0", f"10.128.0.{2 * node + 1}") for node in (1, 2, 3)]
        assert (reached, red.flaps) == ([False, False, True], [])
