"""`host render`."""

import subprocess
from pathlib import Path

import pytest

from tests.fabrics import clos, resource, spec_of

RENDER = "render --out out"


def with_storage(documents, dscp):
    """Node n0 also has a Broadcom NIC on a second fabric."""
    classes = [{"name": "disks", "dscp": dscp, "pfcPriority": 5, "lossless": True}]
    isolation = {"protectedPrefixes": ["172.16.0.0/12"]}
    fabric = {"classes": classes, "isolation": isolation, "hosts": {"vendor": "Broadcom"}}
    port = {
        "name": "Ethernet0",
        "addresses": ["172.16.0.0/31"],
        "peer": {"node": "n0", "nic": "st0"},
    }
    leaf = spec_of(documents, "leaf-0-0") | {
        "fabric": "g",
        "management": {"address": "g"},
        "ports": [port],
    }
    return [*documents, resource("Fabric", "g", fabric), resource("Switch", "g-leaf", leaf)]


def settings_in(node):
    lines = Path("out", node, "nccl.conf").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def test_a_script_sets_each_nic_for_its_own_fabric_and_vendor(machine, host):
    host(RENDER, with_storage(clos(nodes=1, rails=1), 40))
    machine.add_nvidia("nic0", "mlx5_0")
    machine.add_broadcom("st0", "bnxt_re0")

    def run(*args):
        return subprocess.run(["out/n0/nics.sh", *args], capture_output=True, text=True)

    assert (run().returncode, run("apply", "-n").returncode, run("check").returncode) == (2, 2, 1)
    assert not machine.take_writes()
    applied = run("apply")
    assert (applied.returncode, applied.stderr) == (0, "")
    assert "written\tnic0\ttrust\tdscp\tpcp\n" in applied.stdout
    assert (machine.paused("nic0"), machine.paused("st0")) == ([3], [5])
    assert machine.driver("rdma_cm", "bnxt_re0", "default_roce_tos").read_text() == "162\n"


def test_nodes_differ_in_vendor(host):
    groups = [{"nodes": ["n1"], "vendor": "Other"}, {"nodes": ["n[12]"], "vendor": "Broadcom"}]
    files = host(f"{RENDER} -o json", clos(nodes=3, hosts={"groups": groups}))["files"]
    scripts = {Path(f).parent.name: Path(f).read_text() for f in files if f.endswith(".sh")}
    tools = {node: ("mlnx_qos" in text, "dcb ets" in text) for node, text in scripts.items()}
    assert tools == {"n0": (True, False), "n2": (False, True)}
    assert settings_in("n1") == ["NCCL_IB_TC=106"]


def test_nccl_gets_only_what_a_nodes_fabrics_agree_on(host):
    host(RENDER, with_storage(clos(nodes=2), 26))
    assert settings_in("n0") == ["NCCL_IB_TC=106"]
    documents = with_storage(clos(nodes=2), 40)
    host(RENDER, documents)
    assert (settings_in("n0"), settings_in("n1")) == ([], ["NCCL_IB_TC=106"])
    assert "106 on f, 162 on g" in Path("out/n0/nccl.conf").read_text()
    spec_of(documents, "bulk").update({"class": "disks", "nic": {"queuePairs": 8}})
    host(f"{RENDER} --profile bulk", documents)
    assert settings_in("n0") == ["NCCL_IB_QPS_PER_CONNECTION=8", "NCCL_IB_TC=162"]
    assert settings_in("n1") == ["NCCL_IB_TC=106"]
    assert "did you mean bulk?" in host(f"{RENDER} --profile blk", documents, 1)


@pytest.mark.parametrize("name", ["../x", "..", "-i", "slot 1", "a\nb", "a\x1b", "nic0"])
def test_a_bad_name_on_the_last_node_leaves_nothing(host, name):
    documents = with_storage(clos(nodes=2), 26)
    spec_of(documents, "g-leaf")["ports"][0]["peer"] = {"node": "n1", "nic": name}
    assert "Switch g-leaf: spec.ports: n1 " in host(RENDER, documents, 1)
    assert [path.name for path in Path().iterdir()] == ["fabric.yaml"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classes": [{"name": "rdma", "dscp": 26, "pfcPriority": 3}]}, "defaultClass: is missing"),
        ({"hosts": {"vendor": "Other", "defaultClass": "x"}}, "there is no class x"),
        ({"hosts": {"notificationClass": "rdma"}}, "also carries congestion notifications"),
        ({"hosts": {"notificationClass": "cnps"}}, "notificationClass: there is no class cnps"),
    ],
)
def test_classes_that_say_nothing_for_a_nic_are_refused(host, change, message):
    assert message in host(RENDER, clos(nodes=1, **change), 1)


@pytest.mark.parametrize("obstacle", ["out/n1", "out/n1/nccl.conf/x"])
def test_an_obstacle_leaves_the_older_files(host, obstacle):
    for path in (Path("out/n0/nics.sh"), Path(obstacle)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("older")
    assert "out/n1" in host(RENDER, clos(nodes=2), 1)
    assert {p.read_text() for p in Path("out").rglob("*") if p.is_file()} == {"older"}


def test_a_fabric_of_other_nics_needs_no_lossless_class(host):
    classes = [{"name": "rdma", "dscp": 26, "pfcPriority": 3}]
    documents = clos(nodes=1, classes=classes, hosts={"vendor": "Other"})
    assert host(f"{RENDER} -o json", documents)["files"] == ["out/n0/nccl.conf"]


def test_what_no_longer_applies_is_removed_and_nothing_else(host):
    host(RENDER, clos(nodes=4))
    Path("out/n2").rename("out/copy")
    Path("out/n3/nics.sh").write_bytes(b"our own \xff")
    removed = host(f"{RENDER} -o json", clos(nodes=1, hosts={"vendor": "Other"}))["removed"]
    assert removed == ["out/n0/nics.sh", "out/n1/nccl.conf", "out/n1/nics.sh", "out/n3/nccl.conf"]
    left = {str(path.relative_to("out")) for path in Path("out").glob("*/*")}
    assert left == {"n0/nccl.conf", "n3/nics.sh", "copy/nics.sh", "copy/nccl.conf"}
    assert not Path("out/n1").exists()
