"""Cgroups for a node to take as its root. They are all of it that would outlast its processes."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from railwright.lab.cluster.errors import ClusterError

ROOT = Path("/sys/fs/cgroup")
OWN = Path("/proc/self/cgroup")
PREFIX = "railwright-"
_NEEDED = {"cpu", "memory", "pids"}

# A cgroup stays until its last process has died, which a frozen one cannot.
_REMOVER = """
read _
for group; do
  for _ in $(seq 600); do
    [ -d "$group" ] || break
    find "$@" -name freezer.state -exec sh -c 'for f; do echo THAWED >"$f"; done' - {} +
    find "$group" -depth -type d -delete || sleep 0.1
  done
done 2>/dev/null
"""


def parents() -> dict[str, Path]:
    """Where new cgroups go, by each hierarchy's controllers. Version 2's has the empty name."""
    lines = OWN.read_text().splitlines()
    own = {names: path[1:] for _, names, path in (line.split(":", 2) for line in lines)}
    if not (ROOT / "cgroup.controllers").exists():
        return {n: ROOT / n.removeprefix("name=") / path for n, path in own.items() if n}
    # A cgroup with processes, such as ours, cannot hand controllers down.
    for path in (Path(own[""]), *Path(own[""]).parents):
        if _NEEDED.issubset((ROOT / path / "cgroup.subtree_control").read_text().split()):
            return {"": ROOT / path}
    raise ClusterError(
        "Kubelets need a cgroup v2 above this process that hands down cpu, memory and pids. "
        "Try: sudo systemd-run --scope --property Delegate=yes COMMAND"
    )


@contextmanager
def child_cgroups() -> Iterator[dict[str, Path]]:
    """A shell removes them when its input closes, which the kernel sees to however we end."""
    name = PREFIX + token_hex(4)
    groups = {controllers: parent / name for controllers, parent in parents().items()}
    command = ["/bin/sh", "-c", _REMOVER, "-", *map(str, groups.values())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        try:
            for controllers, group in groups.items():
                group.mkdir()
                if "cpuset" in controllers.split(","):  # It is born with no CPU and no memory.
                    for file in ("cpuset.cpus", "cpuset.mems"):
                        (group / file).write_text((group.parent / file).read_text())
        except OSError as error:
            raise ClusterError(f"Kubelets need to make cgroups, and cannot: {error}") from error
        yield groups
