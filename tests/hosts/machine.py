"""A stand-in node: sysfs and configfs as folders, and the NIC tools on PATH."""

import ast
import shlex
import sys
from pathlib import Path

# configfs fills a device's folder when it is made, and keeps the values when it is removed.
MKDIR = 'ln -s "$STAND_IN/drivers/${1#*/kernel/config/}" "$1"'
# The Broadcom driver gives its staged values to the NIC only when `apply` is written.
RMDIR = r"""cd -P "$1/ports/1" && rm "$1" || exit
[ -e cc/apply ] && read -r word <cc/apply && [ "$word" = 0x1 ] || exit 0
cd cc
for name in ecn_enable ecn_marking roce_dscp cnp_dscp; do read -r hex <$name; eval "$name=$((0x${hex#0x}))"; done
status=$([ $ecn_enable = 1 ] && echo Enabled || echo Disabled)
marking=$([ $ecn_marking = 1 ] && echo 'ECT(1)' || echo Not-ECT)
# Later drivers put each file's name first, and leave the DSCPs to their own files.
[ -e ../later ] && {
  printf 'ecn_enable=%#x\t\t\t# ecn status\t\t\t\t: %s\n' $ecn_enable $status
  printf 'ecn_marking=%#x\t\t\t# ecn marking\t\t\t\t: %s\n' $ecn_marking "$marking"
  printf 'cnp_ecn=0x1\t\t\t# cnp header ecn status\t\t\t: ECT(1)\n'
} >apply && exit
{
  printf 'ecn status\t\t\t\t: %s\n' $status
  printf 'ecn marking\t\t\t\t: %s\n' "$marking"
  printf 'cnp header ecn status\t\t\t: ECT(1)\nroce prio\t\t\t\t: 3\nroce dscp\t\t\t\t: %d\n' $roce_dscp
  [ $ecn_enable = 0 ] || printf 'cnp prio\t\t\t\t: 7\ncnp dscp\t\t\t\t: %d\n' $cnp_dscp
} >apply"""
CONGESTION = (
    "disable_prio_vlan_tx",
    "cc_mode",
    "ecn_marking",
    "ecn_enable",
    "roce_dscp",
    "cnp_dscp",
)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n" if text else "")


class StandIn:
    def __init__(self, root):
        self.root, self.sys, self.bin = root, root / "sys", root / "bin"
        tools = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("tools.py"))])
        programs = {name: f'exec {tools} {name} "$@"' for name in ("mlnx_qos", "dcb", "ethtool")}
        for name, body in (programs | {"mkdir": MKDIR, "rmdir": RMDIR}).items():
            put(self.bin / name, f"#!/bin/sh\n{body}")
            (self.bin / name).chmod(0o755)
        for driver in ("rdma_cm", "bnxt_re"):
            (self.sys / "kernel/config" / driver).mkdir(parents=True)
        put(root / "writes", "")

    def add_nvidia(self, netdev, ibdev):
        self._add(netdev, ibdev, "0x15b3")
        ecn = self.sys / "class/net" / netdev / "ecn"
        for role in ("roce_np", "roce_rp"):
            for priority in range(8):
                put(ecn / role / f"enable/{priority}", "0")
        put(ecn / "roce_np/cnp_dscp", "0")
        put(ecn / "roce_np/cnp_802p_prio", "7")
        put(self.sys / "class/infiniband" / ibdev / "tc/1/traffic_class", "")

    def add_broadcom(self, netdev, ibdev, later_driver=False):
        """As its driver leaves it: RoCE on priority 3, with PFC, and CNPs on 7."""
        self._add(netdev, ibdev, "0x14e4")
        self.change(netdev, "prio-pfc", ["on" if p == 3 else "off" for p in range(8)])
        self.change(netdev, "prio-tc", list("00010002"))
        self.change(netdev, "dscp-prio", [(26, 3), (48, 7)])
        for name in CONGESTION:
            put(self.driver("bnxt_re", ibdev, f"cc/{name}"), "0")
        shown = "ecn status\t\t\t\t: Disabled\necn marking\t\t\t\t: Not-ECT\nroce dscp\t\t\t\t: 0"
        if later_driver:
            put(self.driver("bnxt_re", ibdev, "later"), "")
            shown = (
                "ecn_enable=0\t# ecn status\t: Disabled\necn_marking=0\t# ecn marking\t: Not-ECT"
            )
        put(self.driver("bnxt_re", ibdev, "cc/apply"), shown)

    def add_representor(self, ibdev, netdev, port_name):
        put(self.sys / "devices" / ibdev / "net" / netdev / "phys_port_name", port_name)

    def _add(self, netdev, ibdev, vendor):
        device = self.sys / "devices" / ibdev
        put(device / "vendor", vendor)
        for kind, name in (("net", netdev), ("infiniband", ibdev)):
            (device / kind / name).mkdir(parents=True)
            (self.sys / "class" / kind / name).mkdir(parents=True)
            (self.sys / "class" / kind / name / "device").symlink_to(device)
        put(self.driver("rdma_cm", ibdev, "default_roce_mode"), "IB/RoCE v1")
        put(self.driver("rdma_cm", ibdev, "default_roce_tos"), "0")
        state = {"pause": ["on", "on"], "dcbx": "Firmware", "dscp-prio": [], "dgram-port-prio": []}
        state |= {"prio-pfc": ["off"] * 8, "prio-tc": ["0"] * 8, "tc-bw": ["50", "50", *"000000"]}
        state |= {"tc-tsa": ["ets"] * 8, "refuses": None, "remapped under PFC": False}
        put(self.root / "state" / netdev, repr(state))

    def driver(self, driver, ibdev, name):
        return self.root / "drivers" / driver / ibdev / "ports/1" / name

    def state(self, netdev):
        return ast.literal_eval((self.root / "state" / netdev).read_text())

    def change(self, netdev, field, value):
        put(self.root / "state" / netdev, repr(self.state(netdev) | {field: value}))

    def paused(self, netdev):
        return [p for p, state in enumerate(self.state(netdev)["prio-pfc"]) if state == "on"]

    def take_writes(self):
        """The tools' writes since the last call."""
        lines = (self.root / "writes").read_text().splitlines()
        put(self.root / "writes", "")
        return lines

    def files(self):
        """With their times, so that writing the same value again shows."""
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return {path: (path.read_text(), path.stat().st_mtime_ns) for path in paths}
