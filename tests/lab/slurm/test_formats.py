"""Slurm's own reading of the host lists and the topology that Railwright reads and prints."""

import asyncio
import random

from railwright.common.hostlists import compress, expand
from tests.common.test_hostlists import EXAMPLES
from tests.fabrics import clos, write
from tests.lab.slurm.conftest import RAILWRIGHT


async def test_host_lists_mean_the_same_to_slurm(slurm):
    chance = random.Random(1)
    stems = ("n", "gpu-", "r1n", "r01n", "a.b", "x-0-")
    hosts = {
        f"{chance.choice(stems)}{chance.randrange(130):0{chance.choice((1, 2, 3))}}"
        for _ in range(900)
    } | {"login", "n1.example.org"}
    theirs = await slurm.run("scontrol", "show", "hostlistsorted", ",".join(sorted(hosts)))
    assert {*expand(theirs)} == hosts
    for hostlist in (*EXAMPLES, compress(hosts), theirs):
        names = await slurm.run("scontrol", "show", "hostnames", hostlist)
        assert sorted(expand(hostlist)) == sorted(names.split())


async def test_slurmctld_takes_the_tree(slurm, tmp_path):
    fabric = write(tmp_path / "fabric.yaml", clos(nodes=7, per_leaf=3))
    nodes = await slurm.run("sinfo", "-aho", "%N")
    tree = await slurm.run(RAILWRIGHT, "slurm", "topology", "-f", fabric, f"--nodes={nodes}")
    path = slurm.folder / "topology.conf"
    before = path.read_text()
    path.write_text(f"{tree}\n")
    await slurm.run("scontrol", "reconfigure")
    await asyncio.to_thread(slurm.wait_until_idle)
    shown = await slurm.run("scontrol", "show", "topology")
    path.write_text(before)
    await slurm.run("scontrol", "reconfigure")
    assert [line.strip() for line in shown.splitlines()] == [
        "SwitchName=leaves-leaf-0-0 Level=0 LinkSpeed=1 Nodes=n[0-2]",
        "SwitchName=leaves-leaf-1-0 Level=0 LinkSpeed=1 Nodes=n[3-5]",
        "SwitchName=block-spine-0 Level=1 LinkSpeed=1 Nodes=n[0-5] Switches=leaves-leaf-0-0,leaves-leaf-1-0",
        "SwitchName=off-fabric Level=0 LinkSpeed=1 Nodes=cpu0,stray0",
    ]  # fmt: skip
