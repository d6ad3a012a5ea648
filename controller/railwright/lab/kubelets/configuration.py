"""Writes a node's configuration files. Comments give the reason for each non-default setting."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from railwright.lab.debian import PATH
from railwright.lab.kubelets import network
from railwright.lab.kubelets.images import BUSYBOX

_CONTAINERD = f"""
version = 2
# This plugin would make a folder in /opt.
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{BUSYBOX}"
# The AppArmor profile would be loaded for the whole machine.
disable_apparmor = true
# Root in a container may lack the right to lower an OOM score.
restrict_oom_score_adj = true
cni = {{ bin_dir = "/run/runtime/usr/lib/cni", conf_dir = "/run/node/cni" }}
"""

_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    # Makes the kubelet refuse to start where it would otherwise change kernel settings.
    "protectKernelDefaults": True,
    "makeIPTablesUtilChains": False,
    "failSwapOn": False,
    "oomScoreAdj": 0,
    # The nodes share one network, which nothing outside can reach.
    "healthzPort": 0,
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "resolvConf": "",
    "volumePluginDir": "/run/volume-plugins",
    # The disk is the machine's, and a garbage-collected image could not be pulled again.
    "imageGCHighThresholdPercent": 100,
    "evictionHard": {"memory.available": "100Mi"},
}


def write_node(
    folder: Path,
    name: str,
    number: int,
    cgroups: Mapping[str, Path],
    kubelet: Path,
    runtime: Path,
    archives: Sequence[Path],
) -> None:
    address, pods = network.add_node(number)
    addresses = {"type": "host-local", "ranges": [[pods]], "routes": [{"dst": "0.0.0.0/0"}]}
    bridge = {"type": "bridge", "bridge": network.BRIDGE, "isGateway": True, "ipam": addresses}
    mounts = {"kubelet-bin": kubelet, "runtime": runtime, **{a.name: a for a in archives}}
    search = f"/run/kubelet-bin:/run/runtime/usr/bin:/run/runtime/usr/sbin:{PATH}"
    files = {
        "cni/pods.conflist": {"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]},
        "kubelet.json": _KUBELET | {"address": address},
        "node.json": {
            "cgroups": cgroups,
            "mounts": mounts,
            "environment": {"PATH": search, "TMPDIR": "/run"},
            "containerd": ["containerd", "--config=containerd.toml"],
            "imports": [
                ["ctr", "--namespace=k8s.io", "images", "import", f"/run/{archive.name}"]
                for archive in archives
            ],
            "kubelet": [
                "kubelet",
                "--config=kubelet.json",
                "--kubeconfig=kubeconfig",
                f"--hostname-override={name}",
                f"--node-ip={address}",
            ],
        },
    }
    (folder / "cni").mkdir()
    (folder / "containerd.toml").write_text(_CONTAINERD)
    for path, content in files.items():
        (folder / path).write_text(json.dumps(content, indent=2, default=str))
