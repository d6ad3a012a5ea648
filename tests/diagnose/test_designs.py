"""`explain` on the designs that are no plain Clos."""

from pathlib import Path

import pytest
import yaml

from railwright.lab.twin.load import scenario
from tests.chassis.systems import chassis
from tests.diagnose.bench import Bench
from tests.diagnose.cases import named
from tests.fabrics import intent, spec_of
from tests.sites import secret

INTENTS = Path(__file__).parents[2] / "intents"
JOB, OTHER = "vision/on-backend", "speech/on-backend"


def example(name):
    files = [*sorted((INTENTS / name / "fabric").glob("*.yaml")), INTENTS / name / "tenants.yaml"]
    key = secret() | {"metadata": {"namespace": "railwright-system", "name": "macsec"}}
    return Bench([key, *(each for file in files for each in yaml.safe_load_all(file.read_text()))])


def test_what_a_lossy_long_link_overfills_is_only_noted():
    fabric = example("regional-sites")
    jobs = [job for job in fabric.jobs("AllToAll", 100) if job.name == JOB]
    diagnosis = fabric.explain(jobs=jobs, key=JOB)
    assert named(diagnosis) == []
    assert any(note.startswith("Its traffic is lossy on") for note in diagnosis.notes)


@pytest.mark.parametrize("seed", range(3))
def test_a_ring_that_shares_the_way_between_sites_is_named(seed):
    fabric = example("metro-sites")
    alone = [job for job in fabric.jobs() if job.name == JOB]
    assert named(fabric.explain(jobs=alone, key=JOB, seed=seed)) == []
    (found,) = fabric.explain(key=JOB, seed=seed).findings
    assert (found.cause, found.culprit) == ("NoisyNeighbour", OTHER)


def test_a_host_that_mismarks_on_a_chassis_is_the_only_one_named():
    documents, host = chassis(2, 2), ("c-1-1", "Ethernet144")
    spec_of(documents, "bulk")["nic"] = {"queuePairs": 4}
    fabric = Bench([*documents, intent("red/job", range(8))])
    assert named(fabric.explain(scenario.WrongDscp(host))) == [("HostMismarks", " ".join(host))]
