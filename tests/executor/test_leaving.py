"""A switch that leaves the fabric."""

import asyncio

import pytest

from railwright.sonic.switch import SwitchError
from tests.executor.lab import lab_of
from tests.fabrics import clos, topology_of
from tests.operator.site import eventually
from tests.planner.samples import compact


async def test_a_writer_that_was_about_to_run_takes_no_step_without_its_switch():
    documents = clos(2, rails=2, spines=0)
    others = [one for one in documents if one["metadata"]["name"] != "leaf-0-1"]

    async def is_at_rest():
        writers = lab.rollout._writers.values()
        return lab.rollout.started.is_set() and all(writer.is_idle for writer in writers)

    async with lab_of(documents, compact(documents)) as lab, lab.applying(documents):
        await eventually(is_at_rest)
        writer = lab.rollout._writers["leaf-0-1"]
        writer.wake()
        lab.planner.update_topology(topology_of(others), {})
        lab.rollout.topology_changed()
        await asyncio.wait(lab.rollout._stopping)
        assert lab.reasons == {"leaf-0-0": "Converged"}
        with pytest.raises(SwitchError, match="left the fabric"):
            await writer.read_health()
