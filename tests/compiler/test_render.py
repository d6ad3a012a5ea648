import json
import os
import subprocess
import sys

import pytest

from railwright.cli.main import app
from railwright.cli.render import work
from railwright.cli.shared.config_folder import write_folder
from railwright.common import processes
from railwright.common.errors import UserError
from railwright.configdb.config import loads
from railwright.manifests.loading import Loaded
from railwright.planner.render import render
from railwright.topology.inputs import checked
from railwright.topology.platforms import INTENTS
from tests.fabrics import clos, host_rules, intent, rendered, spec_of
from tests.planner.samples import ALLOW, RED, RED6, with_prefixes
from tests.shared import SHARED, needs_shared
from tests.yang import reference_faults

JOBS = [intent("red/a", [0, 1, 3]), intent("green/b", [2])]


def leaf(documents=None):
    return rendered(documents or [*clos(), *JOBS])["leaf-0-0"]


def test_a_class_is_classified_queued_and_paused_on_one_priority():
    config = leaf()
    assert {d: tc for d, tc in config["DSCP_TO_TC_MAP"]["RW_CLASSES"].items() if tc != "0"} == {
        "26": "3",
        "48": "6",
    }
    assert config["TC_TO_PRIORITY_GROUP_MAP"]["RW_CLASSES"] == dict(
        zip("01234567", "00030000", strict=True)
    )
    assert (
        config["PORT_QOS_MAP"]["Ethernet0"]["pfc_enable"]
        == config["PORT_QOS_MAP"]["Ethernet0"]["pfcwd_sw_enable"]
        == "3"
    )
    assert config["QUEUE"]["Ethernet0|3"] == {"scheduler": "RW_Q3", "wred_profile": "RW_Q3_400G"}
    assert [config["SCHEDULER"][name] for name in ("RW_Q3", "RW_Q6", "RW_DEFAULT")] == [
        {"type": "DWRR", "weight": "80"},
        {"type": "STRICT"},
        {"type": "DWRR", "weight": "20"},
    ]
    assert (
        config["PFC_WD"]["Ethernet0"]["detection_time"]
        == config["PFC_WD"]["GLOBAL"]["POLL_INTERVAL"]
        == "800"
    )


@pytest.mark.parametrize(
    ("meters", "xoff"), [(0.5, 445770), (40, 445770), (40.5, 475136), (61, 611328), (500, 1136396)]
)
def test_headroom_is_the_next_row_up_for_the_longer_end_of_a_link(meters, xoff):
    documents = clos()
    spec_of(documents, "spine-0")["ports"][0]["cableMeters"] = meters
    config = leaf(documents)
    assert config["BUFFER_PROFILE"][config["BUFFER_PG"]["Ethernet12|3"]["profile"]]["xoff"] == str(
        xoff
    )


def test_a_threshold_in_time_follows_the_ports_speed():
    documents = [*clos(), *JOBS]
    spec_of(documents, "leaf-0-0")["ports"][0]["speedGbps"] = 100
    profiles = leaf(documents)["WRED_PROFILE"]
    assert {name: p["red_min_threshold"] for name, p in profiles.items()} == {
        "RW_Q3_100G": "250000",
        "RW_Q3_400G": "1000000",
    }


def test_permits_are_the_exact_aggregate_of_the_owners_subnets():
    rules = host_rules(leaf()).values()
    assert {(r["PACKET_ACTION"], r.get("IN_PORTS"), r["DST_IP"]) for r in rules} == {
        ("DROP", None, "10.128.0.0/9"),
        ("FORWARD", "Ethernet0,Ethernet4", "10.128.0.0/29"),
        ("FORWARD", "Ethernet0,Ethernet4", "10.128.0.12/30"),
        ("FORWARD", "Ethernet8", "10.128.0.8/30"),
    }


def test_same_rail_permits_name_only_that_rail():
    rules = leaf([*clos(isolation={"rails": "Same"}), intent("red/a", [0, 3])])["ACL_RULE"].values()
    assert {r["DST_IP"] for r in rules if "IN_PORTS" in r} == {"10.128.0.0/31", "10.128.0.12/31"}


def test_each_link_peers_with_its_other_end_and_hosts_are_advertised():
    config = leaf()
    assert config["BGP_NEIGHBOR"] == {
        "default|10.64.0.1": {
            "admin_status": "up",
            "asn": "64000",
            "local_addr": "10.64.0.0",
            "name": "spine-0",
        }
    }
    assert list(config["ROUTE_REDISTRIBUTE"]) == ["default|connected|bgp|ipv4"]
    assert config["DEVICE_METADATA"]["localhost"]["frr_mgmt_framework_config"] == "true"
    assert config["PORT"]["Ethernet16"]["admin_status"] == "down"


def test_rendering_on_top_of_its_own_output_changes_nothing():
    documents = [*clos(ipv6=True), *JOBS]
    assert rendered(documents, rendered(documents)) == rendered(documents)


def test_on_a_current_configuration_foreign_entries_stay_and_overlapping_ranges_go():
    current = rendered(clos())
    found = current["leaf-0-0"]
    found["NTP_SERVER"] = {"192.0.2.1": {}}
    found["BUFFER_PG"] |= {
        "Ethernet0|3-4": {"profile": "stock"},
        "Ethernet400|3-4": {"profile": "stock"},
    }
    found["BUFFER_POOL"]["ingress_lossless_pool"] = {
        "type": "ingress",
        "mode": "dynamic",
        "size": "1",
    }
    config = rendered(clos(), current)["leaf-0-0"]
    assert [key for key in config["BUFFER_PG"] if "-" in key] == ["Ethernet400|3-4"]
    assert (config["NTP_SERVER"], config["BUFFER_POOL"]) == (
        found["NTP_SERVER"],
        found["BUFFER_POOL"],
    )


def test_over_the_budget_nothing_is_written(tmp_path):
    documents = [*clos(isolation={"ruleBudget": 19}), intent("red/a", [3, 5])]
    loaded = Loaded()
    for document in documents:
        loaded.add(document)
    inputs = checked(loaded)
    with pytest.raises(UserError, match="leaf-1-0 needs 20 isolation rules, and its budget is 19"):
        write_folder(tmp_path / "out", render(inputs.topologies["f"], inputs.claims["f"]))
    assert list(tmp_path.iterdir()) == []


def render_with_workers(folder):
    forks, source = [], str(INTENTS / "planes/fabric")
    os.register_at_fork(before=lambda: forks.append(1))
    app(["render", "-f", source, "--out", f"{folder}/alone"], standalone_mode=False)
    assert not forks
    work.SWITCHES_A_BATCH, processes.usable_cores = 1, lambda: 2
    app(["render", "-f", source, "--out", f"{folder}/workers"], standalone_mode=False)
    assert forks


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_workers_write_the_same_files(request, tmp_path):
    """It runs in a new interpreter, since earlier tests leave threads in this one."""
    program = f"import {__name__} as test; test.render_with_workers({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=request.config.rootpath)
    alone, workers = (
        {file.name: file.read_text() for file in (tmp_path / name).iterdir()}
        for name in ("alone", "workers")
    )
    assert alone
    assert alone == workers


def example(path):
    inputs = checked(Loaded([path]))
    return {
        n: c for name, t in inputs.topologies.items() for n, c in render(t, inputs.claims[name])
    }


def on_stock_configuration():
    """A real ToR's configuration, with its first ports as hosts."""
    found = json.loads((SHARED / "data/sonic/configs/7060x6-t0-qos.json").read_text())
    found["DEVICE_METADATA"]["localhost"]["hwsku"] = "Arista-7060X6-64PE-B-O128"
    return rendered([*clos(3, rails=1, spines=0), intent("red/a", [0, 2])], {"leaf-0-0": found})


RENDERINGS = {
    "reference": lambda: example(SHARED / "example"),
    "reference-base": lambda: example(SHARED / "example/fabric"),
    "demo": lambda: example(INTENTS / "example"),
    "202505": lambda: rendered([*clos(version="202505"), *JOBS]),
    "dual-stack": lambda: rendered([*clos(ipv6=True, isolation={"rails": "Same"}), *JOBS]),
    "adopt": lambda: rendered([*clos(qos="Adopt", underlay="External"), *JOBS]),
    "no-classes": lambda: rendered(
        [d for d in clos(classes=[]) if d["kind"] in ("Fabric", "Switch")]
    ),
    "prefixes-and-allow": lambda: rendered(
        [
            *with_prefixes(
                clos(1, rails=1, spines=0, ipv6=True, isolation={"allow": ALLOW}), red=[RED, RED6]
            ),
            intent("red/a", [0]),
        ]
    ),
    "stock": on_stock_configuration,
}


@needs_shared
@pytest.mark.parametrize("release", ["202505", "202605"])
def test_every_rendered_configuration_is_valid_yang(tmp_path, release):
    files = [
        path
        for name, make in RENDERINGS.items()
        for path in write_folder(tmp_path / name, make().items())
    ]
    for path in files:
        assert reference_faults(loads(path.read_bytes()), release) == [], path
