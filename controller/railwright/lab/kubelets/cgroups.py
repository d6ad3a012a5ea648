"""Creates and removes a node's root cgroups, the only part of it that outlasts its processes."""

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

# A cgroup cannot be removed until its last process has died, and a frozen process cannot die.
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
    """Returns the parent for new cgroups, by each hierarchy's controllers ("" for cgroup v2)."""
    lines = OWN.read_text().splitlines()
    own = {names: path[1:] for _, names, path in (line.split(":", 2) for line in lines)}
    if not (ROOT / "cgroup.controllers").exists():
        return {n: ROOT / n.removeprefix("name=") / path for n, path in own.items() if n}
    # A cgroup with processes, such as this one, cannot delegate controllers.
    for path in (Path(own[""]), *Path(own[""]).parents):
        if _NEEDED.issubset((ROOT / path / "cgroup.subtree_control").read_text().split()):
            return {"": ROOT / path}
    raise ClusterError(
        "Kubelets need a cgroup v2 above this process that delegates cpu, memory and pids. "
        "Try: sudo systemd-run --scope --property Delegate=yes COMMAND"
    )


@contextmanager
def child_cgroups() -> Iterator[dict[str, Path]]:
    """Creates cgroups, which a shell removes when its input closes, however this process ends."""
    name = PREFIX + token_hex(4)
    groups = {controllers: parent / name for controllers, parent in parents().items()}
    command = ["/bin/sh", "-c", _REMOVER, "-", *map(str, groups.values())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        try:
            for controllers, group in groups.items():
                group.mkdir()
                if "cpuset" in controllers.split(","):  # A new cpuset has no CPU and no memory.
                    for file in ("cpuset.cpus", "cpuset.mems"):
                        (group / file).write_text((group.parent / file).read_text())
        except OSError as error:
            raise ClusterError(f"Kubelets need to make cgroups, and cannot: {error}") from error
        yield groups
