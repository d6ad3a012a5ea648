"""One Slurm cluster and one control plane for the whole run, in a private network."""

import asyncio
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from railwright.lab.cluster import ControlPlane
from railwright.lab.cluster.programs import HELM, ensure_programs
from railwright.lab.kubelets.network import private_network
from tests.lab.slurm import daemons
from tests.operator.conftest import release, site  # noqa: F401
from tests.operator.site import TIMING, eventually
from tests.operator.slurm_hooks import with_accounts, write_kubeconfig

RAILWRIGHT = Path(sys.executable).with_name("railwright")


@pytest.fixture(scope="session")
def _network(request):
    if any(item.path.parent != Path(__file__).parent for item in request.session.items):
        pytest.skip("would take other tests into its network; run `make test-slurm`")
    if not os.environ.get("CI") and (os.geteuid() or daemons.missing()):
        pytest.skip("needs root, and the packages of `.ci/debian-packages slurm`")
    ensure_programs()
    ensure_programs(bundle=HELM)
    with private_network():
        yield


@pytest.fixture(scope="session")
def control_plane(_network, tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def slurm(_network):
    # Jobs run as another user, who could not enter pytest's own folder.
    with tempfile.TemporaryDirectory(prefix="railwright-slurm-") as folder:
        cluster = daemons.Slurm(Path(folder))
        cluster.env |= {name: os.environ[name] for name in os.environ.keys() & {"PYTHONPATH"}}
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.processes.close()


class Lab:
    def __init__(self, slurm, site):  # noqa: F811
        self.slurm, self.site, self.hooks = slurm, site, slurm.folder / "hooks"

    async def install(self, control_plane):
        """Does what docs/how-to/run-slurm.md says."""
        kubeconfig = write_kubeconfig(control_plane, self.slurm.folder / "kubeconfig")
        options = (f"--kubeconfig={kubeconfig}", f"--out={self.hooks}", "--off-fabric=cpu[0-9]")
        lines = await self.slurm.run(RAILWRIGHT, "slurm", "hooks", *options)
        (self.slurm.folder / "hooks.conf").write_text(f"{lines}\n")
        await self.slurm.run("scontrol", "reconfigure")
        await self.restart()

    async def restart(self):
        await self.slurm.run("scontrol", "shutdown", "slurmctld")
        await eventually(
            lambda: asyncio.to_thread(self.slurm.descendants, "slurmctld", "slurm"), []
        )
        self.slurm.processes.kill("slurmctld")
        await asyncio.to_thread(self.slurm.start_controller)

    async def submit(self, *options, script="true"):
        """The job records its environment, runs the script, and waits until `finish`."""
        start = "env >ran-$SLURM_JOB_ID.new; mv ran-$SLURM_JOB_ID.new ran-$SLURM_JOB_ID"
        wait = "until [ -e end-$SLURM_JOB_ID ]; do sleep 0.2; done"
        command = ("sbatch", "--parsable", *options, f"--wrap={start}; {script}; {wait}")
        return int(await self.slurm.run(*command, user=daemons.USER))

    def has_run(self, job):
        return (self.slurm.work / f"ran-{job}").exists()

    async def expect_file(self, name):
        path = self.slurm.work / name
        await eventually(lambda: asyncio.to_thread(path.exists))
        return path.read_text()

    async def expect_run(self, job):
        """Returns the job's environment."""
        lines = (await self.expect_file(f"ran-{job}")).splitlines()
        return dict(line.partition("=")[::2] for line in lines)

    def finish(self, job):
        (self.slurm.work / f"end-{job}").touch()

    async def shown(self, job, field):
        return await self.slurm.run("squeue", "-h", "-tall", f"-j{job}", f"-O{field}:0")

    async def expect(self, job, value, field="State"):
        async def probe():
            await asyncio.sleep(0.2)
            return await self.shown(job, field)

        await eventually(probe, value)

    async def reconcile(self):
        await self.slurm.run(self.hooks / "reconcile")

    async def clear(self):
        await self.slurm.run("scancel", "--full", "--signal=KILL", f"--user={daemons.USER}")

        async def is_empty():
            await asyncio.sleep(0.2)
            return not await self.slurm.run("squeue", "-h")

        await eventually(is_empty)


@pytest.fixture
async def lab(slurm, site, control_plane):  # noqa: F811
    timing = replace(TIMING, reread=5)
    lab = Lab(slurm, await site.running(with_accounts(), gate=False, timing=timing))
    if not lab.hooks.exists():
        await lab.install(control_plane)
    yield lab
    print(slurm.logs())
    await lab.clear()
