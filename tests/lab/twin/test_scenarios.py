"""A scenario's file, and the jobs that claims come to."""

import asyncio
from functools import cache

import pytest

from railwright.common.errors import UserError
from railwright.lab.twin.load.scenario import Job, LinkDown, PauseStorm, SlowNic
from railwright.lab.twin_fabric.scenario_file import read_scenario
from railwright.lab.twin_fabric.traffic import follow_claims
from railwright.topology.inputs import from_files
from tests.lab.twin.loaded import BLUE, HOST, RED, fabric, loaded
from tests.shared import ROOT

LOADS = ROOT / "intents" / "loads"


@cache
def example():
    return from_files([ROOT / "intents" / "example"])


def read(tmp_path, text):
    (path := tmp_path / "load.yaml").write_text(text)
    return read_scenario(path, example())


def test_the_examples_name_the_ports_that_they_mean():
    scenarios = {path.stem: read_scenario(path, example()) for path in LOADS.iterdir()}
    assert {name: list(scenario.faults) for name, scenario in scenarios.items()} == {
        "healthy": [],
        "slow-nic": [SlowNic(("rail-0", "Ethernet4"), 100)],
        "storm-and-dead-uplink": [
            PauseStorm(("rail-1", "Ethernet20")),
            LinkDown(("rail-0", "Ethernet496")),
        ],
    }
    # Of four NICs, a ring joins those of a rail, and all to all those of different nodes.
    jobs = [(len(job.pairs), job.gbps, job.dscp) for job in scenarios["healthy"].jobs]
    assert jobs == [(8, 240, 26), (4, None, 26)]
    assert len(scenarios["slow-nic"].jobs) == 2


def test_a_flow_joins_hosts_by_either_name(tmp_path):
    text = "jobs: []\nflows: [{from: [node-0/rdma0], to: rail-1/Ethernet4, dscp: 0, queuePairs: 2}]"
    pair = ("rail-0", "Ethernet0"), ("rail-1", "Ethernet4")
    assert read(tmp_path, text).jobs == [Job("flow 1", [pair], None, 0, 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a load scenario"),
        ("kind: Fabric", "is not a load scenario"),
        ("jobs: [", "not valid YAML"),
        ("seed: 1\nfault: []", "load.yaml:2: fault: unknown field; did you mean faults?"),
        ("seed: 1\nseed: 2", "duplicate key"),
        ("jobs: [{intent: slurm-4127}]", "did you mean vision/slurm-4127?"),
        (
            "jobs: [&a {intent: vision/slurm-4127}, *a]",
            "jobs[1].intent: vision/slurm-4127 is listed",
        ),
        ("jobs: [{intent: vision/slurm-4127, gbps: .nan}]", "jobs[0].gbps: nan is not allowed"),
        ("flows: [{from: [node-0/rdma0], to: rail-0/Ethernet0}]", "to: is also a sender"),
        ("faults: [{kind: Storm, at: x}]", "'Storm' is not allowed; use 'PauseStorm',"),
        ("faults: [{kind: SlowNic, at: node-0/rdma0}]", "faults[0].gbps: is missing"),
        ("faults: [{kind: LinkDown, at: x, dscp: 1}]", "dscp: does not apply to LinkDown"),
        ("faults: [{kind: LinkDown, at: node-0 rdma0}]", "did you mean node-0/rdma0?"),
        ("faults: [{kind: PauseStorm, at: spine-a/Ethernet0}]", "leads to a switch"),
        ("faults: [{kind: SessionDown, at: node-0/rdma0}]", "is a host's link"),
    ],
)
def test_a_mistake_is_named_with_its_hint(tmp_path, text, message):
    with pytest.raises(UserError) as caught:
        read(tmp_path, text)
    assert message in str(caught.value)


async def test_running_traffic_follows_the_claims_and_keeps_its_faults(monkeypatch):
    monkeypatch.setattr("railwright.lab.twin.load.traffic._TICK_SECONDS", 0)
    inputs, traffic = fabric()[0], loaded(SlowNic(HOST, 80), jobs=[])
    claims = dict(inputs.claims["f"])
    task = asyncio.create_task(follow_claims(traffic, lambda: [(inputs.topologies["f"], claims)]))
    await asyncio.sleep(0)
    assert traffic.paces.keys() == {RED, BLUE}
    del claims[BLUE]
    while not traffic.seconds:
        await asyncio.sleep(0)
    task.cancel()
    assert traffic.paces == {RED: pytest.approx(0.25)}
