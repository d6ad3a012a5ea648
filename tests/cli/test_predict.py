import re
import shutil
from pathlib import Path

import pytest

from tests.cli.conftest import INTENTS
from tests.predict.asking import NIC

PREDICT = "predict -f fabric -f intents"


def test_every_job_has_a_line_and_the_output_is_called_an_estimate(cli):
    text = cli(PREDICT)
    assert "vision/slurm-4127     4  all-reduce  98.0" in text
    assert "a model's estimates" in text
    (job,) = cli(f"{PREDICT} slurm-4127 --collective all_to_all --size 1M -o json")["jobs"]
    assert (job["collective"], job["busGBps"]) == ("AllToAll", pytest.approx(NIC * 3 / 2, abs=1e-3))
    assert (job["atSize"]["bytes"], job["bottleneck"]["cause"]) == (2**20, "Nic")


def test_failures_are_named_as_reports_print_them(cli):
    line = f"{PREDICT} slurm-4127 --collective all-to-all --no-pxn"
    assert "Without spine-a it keeps its speed" in cli(f"{line} --fail spine-a")
    assert "has no route to" in cli(f"{line} --fail spine-a --fail spine-b")
    (job,) = cli(f"{line} --fail rail-0:Ethernet0 -o json")["jobs"]
    assert job["failure"]["verdict"] == "LosesPorts"
    assert "rail-0 Ethernet496  keeps its speed" in cli(f"{line} --sweep")
    assert "Short of ports" in cli(f"{PREDICT} --sweep")


def test_a_job_that_is_not_there_yet_gets_free_nodes(cli):
    (job,) = cli(f"{PREDICT} --gpus 4 --profile dense-llm -o json")["jobs"]
    assert (job["placement"], job["queuePairs"]) == (["node-2", "node-3"], 16)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("slurm-4128", 1, "There is no job slurm-4128; did you mean"),
        ("--gpus 3", 1, "does not divide into nodes of 2; use 2 or 4"),
        ("--gpus 64", 1, "is more than Fabric training has free"),
        ("--nodes node-9*", 1, "has no node node-9*"),
        ("--fail spine-c", 1, "has no Switch spine-c; did you mean"),
        ("--fail rail-0:Ethernet1", 1, "has no cable in Ethernet1"),
        ("--gpus 4 --profile dense", 1, "There is no TrafficProfile dense"),
        ("--storage-gbps 10", 1, "has nowhere to go"),
        ("--size lots", 2, "like 8G"),
        ("--fail spine-a --sweep", 2, "either --fail or --sweep"),
    ],
)
def test_a_wrong_option_gets_a_hint(cli, options, status, message):
    assert message in cli(f"{PREDICT} {options}", status)


def test_a_declared_scale_up_fabric_sets_the_speed_inside_a_domain(cli):
    shutil.copytree(INTENTS / "scale-up", "racks")
    line = "predict -f racks/fabric -f racks/tenants.yaml vision/on-backend -o json"
    (declared,), (told,) = (cli(line + more)["jobs"] for more in ("", " --scale-up-gbps 400"))
    assert (declared["busGBps"], declared["bottleneck"]["cause"]) == (98.0373, "ScaleUp")
    assert told["busGBps"] == 50
    for file in Path("racks/fabric").glob("scale-up-*.yaml"):
        file.write_text(re.sub(r", rail: \d+", "", file.read_text()))
    assert cli(line)["jobs"][0]["busGBps"] == declared["busGBps"]
