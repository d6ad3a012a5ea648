"""Real slurmctld and slurmd, with the hooks as `slurm hooks` writes them."""

import asyncio
import os
import signal

import pytest

from railwright.k8s.store import INTENT
from railwright.operator import quarantine
from tests.lab.slurm.daemons import USER
from tests.operator.commands import everything_passing
from tests.operator.site import eventually
from tests.operator.slurm_hooks import verdicts
from tests.witness import pairs

NEAR, FAR = "leaf-0-0", "leaf-1-0"


async def expect_passing(lab, *jobs):
    """Waits until the switches let exactly these sets of nodes reach each other."""

    async def probe():
        await asyncio.sleep(0.1)
        return {(a, b) for a, b in everything_passing(lab.site) if a != b}

    await eventually(probe, pairs(*jobs))


async def expect_held(lab, tenant, job):
    async def probe():
        await asyncio.sleep(0.2)
        return (await verdicts(lab.site, tenant)).get(job)

    await eventually(probe, {"Programming"})
    await asyncio.sleep(1)
    assert (await lab.shown(job, "State"), lab.has_run(job)) == ("CONFIGURING", False)


async def test_jobs_of_two_accounts_wait_for_the_fabric_and_are_revoked_after_it(lab):
    site, hold = lab.site, lab.site.server.faults[FAR].hold_next()
    comment = "--comment=$(touch owned); railwright.dev/profile=brisk\n|'\""
    lingering = "trap '' TERM; srun -N2 sh -c 'echo $NCCL_IB_TC'; touch stepped"
    red = await lab.submit("-Avision", "-wn[0,3]", comment, "-J|\n1|2", script=lingering)
    blue = await lab.submit("-Aspeech", "-wn[1,4]", "--export=ALL,NCCL_IB_TC=7")
    await expect_held(lab, "red", red)
    await expect_held(lab, "blue", blue)
    hold.release()
    assert (await lab.expect_run(red))["NCCL_IB_TC"] == "106"
    assert (await lab.expect_run(blue))["NCCL_IB_TC"] == "7"
    await expect_passing(lab, [0, 3], [1, 4])
    await lab.expect_file("stepped")
    assert await lab.expect_file(f"slurm-{red}.out") == "106\n106\n"
    assert (await site.intents("red"))[0]["spec"]["profile"] == "brisk"

    # Its script outlives the epilog's start. Its other node goes to the next job meanwhile.
    following = await lab.submit("-Aspeech", "-wn3")
    await lab.slurm.run("scancel", str(red))
    await lab.expect_run(following)
    await site.expect_intents("red", {f"slurm-hpc-{red}.0.f": ([0], "Isolated")})
    assert await lab.shown(red, "State") == "COMPLETING"
    await expect_passing(lab, [1, 3, 4])
    for job in (red, blue, following):
        lab.finish(job)
    await site.expect_intents("red", {})
    await site.expect_intents("blue", {})
    assert site.owners(NEAR) == site.owners(FAR) == set()
    assert [path.name for path in (lab.hooks / "jobs").iterdir()] == ["hooks.log"]
    assert not [*lab.slurm.folder.rglob("owned")]


async def test_a_heterogeneous_job_is_one_owner_and_a_requeued_job_claims_again(lab):
    site = lab.site
    again = await lab.submit("-Avision", "-wn[1,2]")
    await lab.expect_run(again)
    await lab.slurm.run("scontrol", "requeuehold", str(again))
    await site.expect_intents("red", {})
    (lab.slurm.work / f"ran-{again}").unlink()

    # The Tenant keeps its jobs apart, and the first component is on no fabric.
    hold = site.server.faults[FAR].hold_next()
    components = ("-Arobots", "-wcpu0", ":", "-Arobots", "-wn0", ":", "-Arobots", "-wn3")
    step = "srun --het-group=0,1,2 sh -c 'echo $NCCL_IB_TC'; touch het-stepped"
    mixed = await lab.submit(*components, script=step)
    await hold.reached.wait()
    await asyncio.sleep(2)
    assert not lab.has_run(mixed)
    hold.release()
    await lab.expect_file("het-stepped")
    assert await lab.expect_file(f"slurm-{mixed}.out") == "106\n" * 3
    await expect_passing(lab, [0, 3])

    await lab.slurm.run("scontrol", "update", f"JobId={again}", "ReqNodeList=n[4,5]")
    await lab.slurm.run("scontrol", "release", str(again))
    assert (await lab.expect_run(again))["SLURM_RESTART_COUNT"] == "1"
    await site.expect_intents("red", {f"slurm-hpc-{again}.1.f": ([4, 5], "Isolated")})
    lab.finish(mixed)
    await site.expect_intents("green", {})
    await expect_passing(lab, [4, 5])


async def test_reconciling_follows_a_shrink_a_lost_node_and_a_lost_epilog(lab, tmp_path):
    site, slurm = lab.site, lab.slurm
    job = await lab.submit("-Avision", "-wn[0-3]", "--no-kill")
    name = f"slurm-hpc-{job}.0.f"
    await lab.expect_run(job)

    # No answer from squeue frees a node that is in use.
    script = (lab.hooks / "reconcile").read_text().replace("PATH=", f"PATH={tmp_path}:", 1)
    (tmp_path / "squeue").touch(0o755)
    (tmp_path / "squeue").write_text("#!/bin/sh\nexit 1")
    with pytest.raises(RuntimeError, match="`squeue` exited with 1"):
        await slurm.run("sh", "-c", script)
    (tmp_path / "squeue").write_text("#!/bin/sh")
    await slurm.run("sh", "-c", script)
    assert len((await site.intents("red"))[0]["spec"]["members"]) == 4
    assert (lab.hooks / "jobs" / str(job)).exists()

    # With no intent and no file, it is like a job that is older than the hooks.
    await site.kube.patch(INTENT, name, {"spec": {"members": []}}, site.namespace("red"))
    await site.kube.delete(INTENT, name, site.namespace("red"))
    await site.expect_intents("red", {})
    (lab.hooks / "jobs" / str(job)).unlink()
    slurm.processes.start("reconcile", {"interval": 1}, [str(lab.hooks / "reconcile")])
    try:
        await eventually(lambda: asyncio.to_thread((lab.hooks / "jobs" / str(job)).exists))
        await expect_passing(lab, [0, 1, 2, 3])

        await slurm.run("scontrol", "update", f"JobId={job}", "NodeList=n[0-2]", user=USER)
        await expect_passing(lab, [0, 1, 2])
        await slurm.run("scontrol", "update", "NodeName=n[1-2]", "State=DOWN", "Reason=lost")
        (held,) = await site.expect_intents("red", {name: ([0, 1, 2], "Quarantined")})
        await quarantine.release(site.kube, held, "n2")
        await expect_passing(lab, [0, 1])
    finally:
        slurm.processes.kill("reconcile")

    epilog = lab.hooks / "epilog"
    kept = epilog.read_text()
    epilog.write_text("#!/bin/sh\nexit 1\n")
    lab.finish(job)
    await lab.expect(job, "COMPLETED")
    epilog.write_text(kept)
    await expect_passing(lab, [0, 1])
    await lab.reconcile()
    await site.expect_intents("red", {name: ([1], "Quarantined")})
    await slurm.run("scontrol", "update", "NodeName=n[1-2]", "State=RESUME")
    await eventually(lambda: slurm.run("sinfo", "-ho", "%T"), "idle")
    await lab.reconcile()
    await site.expect_intents("red", {})
    assert site.owners(NEAR) == set()


async def test_no_code_runs_after_a_prolog_that_fails_or_is_killed(lab):
    site, slurm = lab.site, lab.slurm
    unknown = await lab.submit("-Aphysics", "-wn0", "--no-requeue")
    stray = await lab.submit("-Avision", "-wstray0", "--no-requeue")
    await slurm.run("srun", "-Aphysics", "-wcpu0", "true", user=USER)
    task = ("sh", "-c", "echo $NCCL_IB_TC")
    assert await slurm.run("srun", "-ASpeech", "-wn5", *task, user=USER) == "106"
    for job, why in ((unknown, "No Tenant lists account physics"), (stray, "cabled to stray0")):
        await lab.expect(job, "CANCELLED")
        assert why in await lab.shown(job, "admin_comment")
        assert not lab.has_run(job)

    hold = site.server.faults[FAR].hold_next()
    for kill, process, number in (
        (os.kill, "slurm prolog", signal.SIGKILL),
        (os.killpg, "hooks/prolog", signal.SIGTERM),
    ):
        job = await lab.submit("-Avision", "-wn3", "--no-requeue")
        await expect_held(lab, "red", job)
        kill(*slurm.descendants("slurmctld", process), number)
        await lab.expect(job, "CANCELLED")
        assert not lab.has_run(job)

    # No shell can catch this one, so Slurm starts the job, and TaskProlog stops it.
    job = await lab.submit("-Avision", "-wn3")
    await expect_held(lab, "red", job)
    os.killpg(*slurm.descendants("slurmctld", "hooks/prolog"), signal.SIGKILL)
    await lab.expect(job, "FAILED")
    assert "not known to be isolated" in await lab.expect_file(f"slurm-{job}.out")
    assert not lab.has_run(job)
    hold.release()
    await site.expect_intents("red", {})


async def test_a_restarted_controller_waits_again(lab):
    hold = lab.site.server.faults[FAR].hold_next()
    job = await lab.submit("-Avision", "-wn[0,3]")
    await expect_held(lab, "red", job)
    await lab.restart()
    await expect_held(lab, "red", job)
    hold.release()
    await lab.expect_run(job)
    await expect_passing(lab, [0, 3])
