"""A leader whose term is over reads, and writes nothing, by any protocol."""

import pytest

from railwright.configdb.patch import Op
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.leader_term import Deadline, Term
from railwright.sonic.ssh_card import AsicShell
from railwright.sonic.switch import SwitchError

MTU = [Op("add", ("PORT", "Ethernet0", "mtu"), "9000")]


@pytest.mark.parametrize("way", ["gNMI", "patch", "load", "clear"])
async def test_nothing_is_written_after_the_term(leaf, way):
    gnmi, ssh, term = (
        GnmiClient(leaf.management, leaf.login),
        leaf.client(),
        Term(Deadline.after(600)),
    )
    client = gnmi if way == "gNMI" else ssh
    write = {
        "gNMI": lambda: gnmi.write(MTU),
        "patch": lambda: ssh.write(MTU),
        "load": lambda: ssh.load(MTU),
        "clear": lambda: ssh.clear_neighbour("10.0.0.1"),
    }[way]
    before = leaf.switch.config
    with term.as_current():
        term.end()
        assert await client.read_config() == before
        with pytest.raises(SwitchError, match="not sent") as refusal:
            await write()
    assert not refusal.value.may_land
    assert leaf.switch.config == before
    with Term(Deadline.after(600)).as_current():
        await write()
    assert (leaf.switch.config == before) == (way == "clear")
    await gnmi.close()


async def test_no_neighbour_of_a_line_card_is_cleared_after_the_term(leaf):
    ssh, term = leaf.client(), Term(Deadline.after(600))
    asic = AsicShell(ssh.management, ssh.credentials, "asic0")
    with term.as_current():
        term.end()
        with pytest.raises(SwitchError, match="not sent"):
            await asic.clear_neighbour("10.0.0.1")
    await asic.close()
