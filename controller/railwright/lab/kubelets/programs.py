"""Fetches the kubelet and its runtime once per user, and checks that this machine can run them."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from railwright.lab import debian
from railwright.lab.cluster.errors import ClusterError
from railwright.lab.cluster.programs import KUBERNETES_VERSION, Bundle
from railwright.lab.kubelets import cgroups

KUBELET = Bundle(
    "the kubelet",
    f"kubelet-{KUBERNETES_VERSION}",
    {"kubernetes-node": KUBERNETES_VERSION},
    ("kubelet",),
)
_RUNTIME = ("containerd", "runc", "containernetworking-plugins")
_INSTALLED = {"ip": "iproute2", "nft": "nftables", "unshare": "util-linux", "buildah": "buildah"}
"""Each program, and the Debian package that has it."""


def require_machine() -> None:
    if os.geteuid():
        raise ClusterError("Kubelets need root, for their namespaces and cgroups; use sudo")
    if missing := [p for name, p in _INSTALLED.items() if not shutil.which(name, path=debian.PATH)]:
        raise ClusterError(
            "Kubelets need more programs. On Debian, run `make kubelet-tools` in a clone, or:\n"
            f"  sudo apt-get install --no-install-recommends {' '.join(missing)}"
        )
    cgroups.parents()


def ensure_runtime(progress: Callable[[str], None]) -> Path:
    """Returns the root of a tree with containerd, runc and the CNI plugins.

    They are not installed, since Debian would start containerd, and remove Docker's.
    """

    def fetch(staging: Path) -> Path:
        progress("Downloading containerd and runc from Debian (35 MB, first run only)")
        return debian.unpack(staging, _RUNTIME, stands_alone=False)

    return debian.cached("container-runtime", "the container runtime", fetch)
