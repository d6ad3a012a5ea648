import os

import pytest

from railwright.common.errors import UserError
from railwright.slurm import controller


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Puts a script in place of one of Slurm's commands, and leaves none of the real ones."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    return write


async def test_a_cluster_that_lets_users_name_any_account_is_refused(command, monkeypatch):
    settings = "AccountingStorageEnforce = none\nClusterName  = hpc\nSlurmUser  = slurm(64030)"
    command("scontrol", f"echo '{settings}'")
    monkeypatch.setattr(os, "geteuid", lambda: 64030)
    with pytest.raises(UserError, match="set AccountingStorageEnforce=associations"):
        (await controller.config()).require_checked_accounts()
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(UserError, match="may hide jobs from this user; run as slurm"):
        await controller.config()


async def test_the_callers_filters_hide_no_job(command, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "debug")
    command("squeue", '[ "$SQUEUE_PARTITION" ] || echo "7|0|N/A|RUNNING|n[0-1]|a|b"')
    job = (await controller.jobs())[7]
    assert (job.nodes, job.account) == ({"n0", "n1"}, "a|b")


@pytest.mark.parametrize(
    "body", ["echo '7|0|N/A|RUNN'", "echo '7|0|N/A|RUNNING|n[0|a'", "exit 1", "exec /bin/sleep 9"]
)
async def test_a_spoilt_answer_is_no_answer(command, monkeypatch, body):
    monkeypatch.setattr(controller, "COMMAND_SECONDS", 0.5)
    command("squeue", body)
    with pytest.raises(controller.SlurmError, match="`squeue`"):
        await controller.jobs()


async def test_an_empty_sinfo_does_not_mean_that_every_node_is_lost(command):
    command("sinfo", "")
    with pytest.raises(controller.SlurmError, match="shows no node"):
        await controller.nodes()
