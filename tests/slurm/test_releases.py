"""When a node counts as free, for each thing that squeue and sinfo can say."""

import pytest

from railwright.slurm import controller
from railwright.slurm.jobs import Job
from railwright.slurm.releases import release_nodes

KEPT, FREED, QUARANTINED = [{"node": "n0"}], [], [{"node": "n0", "quarantine": {}}]


class Recorder:
    def __init__(self, members):
        self.members, self.is_deleted = members, False

    async def patch(self, intent, spec):
        self.members = spec["members"]
        return True

    async def delete(self, intent):
        self.is_deleted = True


async def after(monkeypatch, squeue, state, reason="none", prolog="", members=KEPT):
    async def nodes():
        return {"n0" if state else "n9": controller.node_state(state, reason)}

    monkeypatch.setattr(controller, "nodes", nodes)
    run = {"job": 7, "restarts": 0, "account": "a", "prolog": prolog}
    intent = {"metadata": {}, "spec": {"fabric": "f", "members": members, "slurm": run}}
    jobs = [Job.from_squeue(line.split("|")) for line in squeue.split()]
    await release_nodes(intents := Recorder(members), [intent], {job.id: job for job in jobs})
    assert intents.is_deleted == (not intents.members)
    return intents.members


@pytest.mark.parametrize(
    ("squeue", "state", "expected"),
    [
        ("7|0|N/A|RUNNING|n[0-1]|a", "idle", KEPT),
        ("7|0|N/A|CONFIGURING|N0|a", "idle", KEPT),
        ("7|0|N/A|SUSPENDED|n0|a", "idle", KEPT),
        ("7|0|N/A|A_NEW_STATE|n0|a", "idle", KEPT),
        ("7|0|N/A|COMPLETING|n0|a", "idle", KEPT),
        ("7|1|N/A|COMPLETING|n0|a", "idle", KEPT),
        ("7|0|N/A|COMPLETING|n1|a", "idle", FREED),
        ("7|0|N/A|COMPLETED|n0|a", "allocated", FREED),
        ("7|1|N/A|PENDING||a", "idle", FREED),
        ("7|1|N/A|RUNNING|n0|a", "allocated", FREED),
        ("7|0|N/A|RUNNING|n0|b", "allocated", FREED),
        ("7|0|N/A|RUNNING|n1|a", "idle+completing", KEPT),
        ("7|0|N/A|RUNNING|n1|a", "idle+not_responding", KEPT),
        ("7|0|N/A|NODE_FAIL|n0|a", "down+not_responding", QUARANTINED),
        ("7|0|N/A|NODE_FAIL|n0|a", "down+cloud+powered_down", FREED),
        ("7|0|N/A|COMPLETED|n0|a", "idle+drain", FREED),
        ("7|0|N/A|COMPLETED|n0|a", "", QUARANTINED),
        ("", "idle", FREED),
        ("", "allocated", KEPT),
        ("", "mixed", KEPT),
        ("", "unknown", KEPT),
        ("8|0|N/A|RUNNING|n1|a", "allocated", KEPT),
        ("8|0|N/A|RUNNING|n0|b", "allocated", FREED),
    ],
)
async def test_a_node_is_freed_only_on_evidence(monkeypatch, squeue, state, expected):
    assert await after(monkeypatch, squeue, state) == expected


async def test_a_task_that_cannot_be_killed_holds_its_node_until_it_is_resumed(monkeypatch):
    assert await after(monkeypatch, "", "idle+drain", "Kill task failed") == QUARANTINED
    assert await after(monkeypatch, "", "idle", members=QUARANTINED) == FREED


async def test_a_job_that_never_started_quarantines_nothing(monkeypatch):
    assert await after(monkeypatch, "", "down", prolog="waiting") == FREED
