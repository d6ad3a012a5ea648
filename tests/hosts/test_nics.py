"""`host check` and `host apply`, against stand-ins."""

import shutil

import pytest

from railwright.agents import host_nics
from tests.fabrics import clos, spec_of
from tests.hosts.machine import put

CHECK, APPLY = "check --node n0", "apply --node n0"
CLASSES = [
    {"name": "storage", "dscp": 4, "pfcPriority": 2, "lossless": True, "weight": 20},
    {"name": "rdma", "dscp": 26, "pfcPriority": 4, "lossless": True, "weight": 70},
    {"name": "cnp", "dscp": 46, "pfcPriority": 6, "strict": True},
]


def one_node(nic="nic0", **fabric):
    documents = clos(nodes=1, rails=1, **fabric)
    spec_of(documents, "leaf-0-0")["ports"][0]["peer"]["nic"] = nic
    return documents


def test_an_nvidia_nic_is_set_once_and_then_only_where_it_drifts(machine, host):
    machine.add_nvidia("ens1", "mlx5_0")
    documents, untouched = one_node("mlx5_0", classes=CLASSES), machine.files()
    assert "mlx5_0: trust is pcp, not dscp" in host(CHECK, documents, 1)
    assert machine.files() == untouched

    assert "16 settings of 1 NIC agree" in host(APPLY, documents)
    state, ecn = machine.state("ens1"), machine.sys / "class/net/ens1/ecn"
    assert (state["pause"], state["dcbx"], machine.paused("ens1")) == (["off"] * 2, "OS", [2, 4])
    assert {(4, 2), (26, 4), (46, 6)} <= set(state["dscp-prio"])
    changed = {str(p.relative_to(ecn)): p.read_text() for p in ecn.rglob("*") if p.is_file()}
    assert {name: int(text) for name, text in changed.items() if int(text)} == {
        **{f"roce_{role}/enable/{p}": 1 for role in ("np", "rp") for p in (2, 4)},
        "roce_np/cnp_dscp": 46,
        "roce_np/cnp_802p_prio": 6,
    }
    assert machine.driver("rdma_cm", "mlx5_0", "default_roce_tos").read_text() == "106\n"
    assert machine.driver("rdma_cm", "mlx5_0", "default_roce_mode").read_text() == "RoCE v2\n"
    assert not any((machine.sys / "kernel/config/rdma_cm").iterdir())

    machine.take_writes()
    converged = machine.files()
    host(APPLY, documents)
    assert machine.files() == converged
    machine.change("ens1", "prio-pfc", ["off"] * 8)
    findings = host(f"{APPLY} -o json", documents)["findings"]
    assert [f["setting"] for f in findings if f["state"] != "agrees"] == ["PFC"]
    assert machine.take_writes() == ["mlnx_qos -i ens1 --pfc 0,0,1,0,1,0,0,0"]


def test_a_broadcom_nic_loses_its_drivers_defaults(machine, host):
    machine.add_broadcom("nic0", "bnxt_re0")
    documents = one_node(classes=CLASSES, hosts={"vendor": "Broadcom"})
    host(APPLY, documents)
    state = machine.state("nic0")
    assert machine.paused("nic0") == [2, 4]
    assert (state["prio-tc"], state["tc-bw"]) == (list("00101020"), ["10", "90", *"000000"])
    assert state["tc-tsa"][:3] == ["ets", "ets", "strict"]
    assert not state["remapped under PFC"]
    assert state["dscp-prio"] == [(4, 2), (26, 4), (46, 6)]
    assert state["dgram-port-prio"] == [(4791, 4)]
    shown = " ".join(machine.driver("bnxt_re", "bnxt_re0", "cc/apply").read_text().split())
    for line in ("ecn status : Enabled", "ecn marking : ECT(1)", "roce dscp : 26", "cnp dscp : 46"):
        assert line in shown

    machine.take_writes()
    spec_of(documents, "f")["classes"] = [CLASSES[0], CLASSES[1] | {"weight": 60}, CLASSES[2]]
    host(APPLY, documents)
    (write,) = machine.take_writes()  # A new weight does not interrupt PFC.
    assert "tc-bw all:0 0:20 1:80" in write


def test_a_later_broadcom_driver_shows_its_settings_another_way(machine, host):
    machine.add_broadcom("nic0", "bnxt_re0", later_driver=True)
    machine.change("nic0", "dgram-port-prio", [(319, 7), (4791, 3)])
    findings = host(f"{APPLY} -o json", one_node(classes=CLASSES, hosts={"vendor": "Broadcom"}))
    found = {f["setting"]: f["found"] for f in findings["findings"] if f["state"] == "agrees"}
    assert (found["ECN"], found["RoCE DSCP"], found["CNP DSCP"]) == ("Enabled", "26", "46")
    assert machine.state("nic0")["dgram-port-prio"] == [(319, 7), (4791, 4)]


def test_in_switchdev_mode_the_uplink_is_the_interface(machine, host):
    machine.add_nvidia("ens1", "mlx5_0")
    for netdev, port_name in (("ens1", "p0"), ("eth0", "pf0vf0"), ("a", "c1pf0sf8")):
        machine.add_representor("mlx5_0", netdev, port_name)
    host(APPLY, one_node("mlx5_0"))
    assert machine.paused("ens1") == [3]


def test_pfc_comes_back_after_a_refused_change_of_queues(machine, host):
    machine.add_broadcom("nic0", "bnxt_re0")
    machine.change("nic0", "refuses", "prio-tc")
    output = host(APPLY, one_node(hosts={"vendor": "Broadcom"}), 1)
    assert "nic0: queues could not be set to 0:0 1:0 2:0 3:1 4:0 5:0 6:2 7:0: Attribute" in output
    assert machine.paused("nic0") == [3]


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("f", {"mode": "Observe"}, "Fabric f is in Observe mode"),
        ("f", {"suspend": True}, "Fabric f is suspended"),
        ("leaf-0-0", {"mode": "Observe"}, "Switch leaf-0-0 is in Observe mode"),
        ("f", {"hosts": {"vendor": "Broadcom"}}, "its PCI vendor is not 0x14e4"),
        ("f", {"hosts": {"vendor": "Other"}}, "have vendor Other"),
        ("f", {"hosts": {"defaultClass": "rmda"}}, "no class rmda; did you mean rdma?"),
    ],
)
def test_nothing_is_written_without_leave(machine, host, name, change, reason):
    machine.add_nvidia("nic0", "mlx5_0")
    documents, untouched = one_node(), machine.files()
    spec_of(documents, name).update(change)
    assert reason in host(APPLY, documents, 1)
    assert machine.files() == untouched


def test_each_nic_is_judged_alone(machine, host):
    documents = clos(nodes=1, rails=4)
    spec_of(documents, "leaf-0-1")["mode"] = "Observe"
    machine.add_nvidia("nic0", "mlx5_0")
    machine.add_nvidia("nic1", "mlx5_1")
    machine.add_nvidia("lent", "nic2")
    shutil.rmtree(machine.sys / "class/net/nic0/ecn")  # As with the kernel's own driver.
    (machine.sys / "devices/nic2/net/lent").rmdir()
    output = host(APPLY, documents, 1)
    assert (machine.paused("nic0"), machine.paused("nic1")) == ([3], [])
    assert "nic0: CNP DSCP cannot be read: cat:" in output
    assert "nic2: device was not checked: a pod has its interface" in output
    assert "nic3: device cannot be read: no RDMA device" in output


def test_a_missing_tool_is_named_and_is_no_reason_to_write(machine, host):
    machine.add_nvidia("nic0", "mlx5_0")
    put(machine.bin / "mlnx_qos", "#!/bin/sh\necho 'mlnx_qos: not found' >&2; exit 127")
    findings = host(f"{APPLY} -o json", one_node(), 1)["findings"]
    (trust,) = (f for f in findings if f["setting"] == "trust")
    assert (trust["state"], trust["found"]) == ("unreadable", "mlnx_qos: not found")


def test_a_tool_that_hangs_is_stopped(machine, host, monkeypatch):
    monkeypatch.setattr(host_nics, "SCRIPT_SECONDS", 0.1)
    machine.add_nvidia("nic0", "mlx5_0")
    put(machine.bin / "ethtool", "#!/bin/sh\nsleep 600")
    assert "Cannot check the NIC settings of n0: a tool" in host(CHECK, one_node(), 1)


@pytest.mark.parametrize(
    ("classes", "forced", "found"),
    [(CLASSES[1:], 106, "none"), (CLASSES[1:], 96, "96"), (CLASSES, 106, "106")],
)
def test_a_forced_tos_may_not_override_a_class(machine, host, classes, forced, found):
    machine.add_nvidia("nic0", "mlx5_0")
    put(machine.sys / "class/infiniband/mlx5_0/tc/1/traffic_class", f"Global tclass={forced}")
    findings = host(f"{CHECK} -o json", one_node(classes=classes), 1)["findings"]
    assert [(f["wanted"], f["found"]) for f in findings if f["setting"] == "forced ToS"] == [
        ("none", found)
    ]


def test_a_nics_name_stays_text(machine, host, tmp_path):
    name = "a'\"$(>x)`>y`;*\\"
    machine.add_nvidia(name, "mlx5_0")
    findings = host(f"{APPLY} -o json", one_node(name))["findings"]
    assert {finding["nic"] for finding in findings} == {name}
    assert machine.paused(name) == [3]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fabric.yaml", "machine"]


def test_an_unknown_node_is_refused(host):
    assert "did you mean n0?" in host("check --node n00", one_node(), 1)
