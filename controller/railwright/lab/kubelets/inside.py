"""A node's process 1: it isolates the node, and runs containerd and the kubelet.

It runs as a script in the node's folder, with only the standard library. When it ends, the kernel
kills every container and removes every mount.
"""

import ctypes
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

_RDONLY, _REMOUNT, _BIND = 1, 32, 4096
_MNT_DETACH = 2
_CLONE_NEWCGROUP = 0x02000000
_libc = ctypes.CDLL(None, use_errno=True)

KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}
"""A kubelet would set these for the whole machine, so they are masked with files that match."""
HOME = Path("/run/node")
"""Where the node's folder is mounted. Socket paths must be short."""


def main() -> None:
    if os.getpid() != 1:
        sys.exit("This would change the machine's mounts. It runs only in namespaces of its own.")
    plan = json.loads(Path("node.json").read_text())
    _enter_cgroups(plan["cgroups"])
    _mount_folders(plan["mounts"])
    _mount_cgroups(list(plan["cgroups"]))
    _mask_kernel()
    _mount("", "/", flags=_REMOUNT | _BIND | _RDONLY)
    os.chdir(HOME)
    os.environ |= plan["environment"]
    _serve(plan)


def _enter_cgroups(groups: dict[str, str]) -> None:
    for group in groups.values():
        Path(group, "cgroup.procs").write_text("0")
    _check(_libc.unshare(_CLONE_NEWCGROUP), "a cgroup namespace")


def _mount_folders(mounts: dict[str, str]) -> None:
    """Gives the node its own copy of each folder that containerd and the kubelet write to."""
    # Open these first, since they may be under a folder that is about to be mounted over.
    opened = {name: os.open(path, os.O_PATH) for name, path in {"": ".", **mounts}.items()}
    _mount("tmpfs", "/run", "tmpfs")
    for name, descriptor in opened.items():
        place = Path("/run", name or HOME)
        if Path(source := f"/proc/self/fd/{descriptor}").is_dir():
            place.mkdir()
        else:
            place.touch()
        _mount(source, place, flags=_BIND)
        if name:
            _mount("", place, flags=_REMOUNT | _BIND | _RDONLY)
    for name in ("lib", "log"):
        (HOME / name).mkdir()
        _mount(HOME / name, f"/var/{name}", flags=_BIND)


def _mount_cgroups(hierarchies: list[str]) -> None:
    """Remounts each cgroup hierarchy, with the node's own cgroup as its root."""
    root = Path("/sys/fs/cgroup")
    _check(_libc.umount2(b"/sys", _MNT_DETACH), "/sys")
    _mount("sysfs", "/sys", "sysfs", _RDONLY)
    if hierarchies == [""]:
        _mount("cgroup2", root, "cgroup2")
        # Only a cgroup with no processes can delegate controllers.
        (root / "daemons").mkdir()
        (root / "daemons/cgroup.procs").write_text("0")
        controllers = (root / "cgroup.controllers").read_text().split()
        (root / "cgroup.subtree_control").write_text(" ".join(f"+{c}" for c in controllers))
        return
    _mount("tmpfs", root, "tmpfs")
    for controllers_ in hierarchies:
        place = root / controllers_.removeprefix("name=")
        place.mkdir()
        _mount("cgroup", place, "cgroup", options=controllers_)


def _mask_kernel() -> None:
    """Makes /proc/sys read-only, except for `net`, which belongs to the lab's namespace."""
    _mount("/dev/null", "/dev/kmsg", flags=_BIND)
    for path in ("/proc/sys", "/proc/sys/net"):
        _mount(path, path, flags=_BIND)
    _mount("", "/proc/sys", flags=_REMOUNT | _BIND | _RDONLY)
    for name, value in KERNEL_SETTINGS.items():
        mask = Path("/run", name.replace("/", "."))
        mask.write_text(f"{value}\n")
        _mount(mask, f"/proc/sys/{name}", flags=_BIND)


def _serve(plan: dict[str, Any]) -> None:
    containerd = subprocess.Popen(plan["containerd"])
    while not Path("/run/containerd/containerd.sock").exists():
        if containerd.poll() is not None:
            sys.exit("containerd did not start")
        time.sleep(0.02)
    for command in plan["imports"]:
        subprocess.run(command, check=True)
    kubelet = subprocess.Popen(plan["kubelet"])
    names = {containerd.pid: "containerd", kubelet.pid: "The kubelet"}
    while (ended := os.wait()[0]) not in names:
        pass  # A container's shim, which process 1 must reap.
    sys.exit(f"{names[ended]} has stopped")


def _mount(
    source: str | Path, target: str | Path, kind: str = "", flags: int = 0, options: str = ""
) -> None:
    texts = [os.fsencode(text) for text in (source, target, kind)]
    _check(_libc.mount(*texts, ctypes.c_ulong(flags), options.encode()), target)


def _check(result: int, what: str | Path) -> None:
    if result:
        sys.exit(f"Cannot set up {what}: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    main()
