"""Starts and stops the nodes, and reads their containers' logs."""

import json
import logging
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from railwright.k8s.kinds import Json
from railwright.lab.cluster import ClusterError, ControlPlane, ensure_programs
from railwright.lab.cluster.processes import ProcessGroup
from railwright.lab.debian import PATH
from railwright.lab.kubelets.cgroups import child_cgroups
from railwright.lab.kubelets.configuration import write_node
from railwright.lab.kubelets.network import MOST_NODES
from railwright.lab.kubelets.programs import KUBELET, ensure_runtime

log = logging.getLogger(__name__)

START_SECONDS = 180
_POLL_SECONDS = 0.5
_PRIVATE = ("--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc")


class LogLine(NamedTuple):
    time: float
    """When containerd received the line, as `time.time` counts."""
    text: str


class Kubelets:
    """Runs Ready nodes, as a context manager, inside a `private_network`.

    `archives` maps each node's name to the images that it starts with: there is no registry. Files
    and logs go in `directory/nodes`. A privileged pod could escape a node's isolation.
    """

    def __init__(
        self, cluster: ControlPlane, directory: Path, archives: Mapping[str, Sequence[Path]]
    ) -> None:
        if len(archives) > MOST_NODES:
            raise ClusterError(f"The kubelets' network has room for {MOST_NODES} nodes")
        self._cluster, self._archives = cluster, archives
        self._directory = directory.absolute() / "nodes"

    def __enter__(self) -> Self:
        kubelet, runtime = ensure_programs(bundle=KUBELET), ensure_runtime(log.info)
        self._directory.mkdir(mode=0o700)
        with ExitStack() as cleanup:
            cgroups = {name: cleanup.enter_context(child_cgroups()) for name in self._archives}
            self._processes = ProcessGroup(Path("/usr/bin"), self._directory)
            cleanup.callback(self._processes.close)
            for number, (name, archives) in enumerate(self._archives.items()):
                (folder := self._directory / name).mkdir()
                self._cluster.write_node_kubeconfig(folder / "kubeconfig", name)
                write_node(folder, name, number, cgroups[name], kubelet, runtime, archives)
                inside = (sys.executable, "-I", "-S", str(Path(__file__).with_name("inside.py")))
                command = ("env", f"PATH={PATH}", "unshare", *_PRIVATE, f"--wd={folder}", *inside)
                self._processes.start(name, {}, command)
            self._wait_until_ready()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def check(self) -> None:
        """Raises, with the end of its log, if a node has died."""
        self._processes.check()

    def offer(self, node: str, resource: str, count: int) -> None:
        """Advertises an extended resource with no device behind it. The kubelet still counts it."""
        amount = {resource: str(count)}
        patch = json.dumps({"status": {"capacity": amount, "allocatable": amount}})
        self._cluster.kubectl("patch", "node", node, "--subresource=status", "--patch", patch)

    def log_of(self, pod: Json, container: str) -> list[LogLine]:
        """Returns a container's log over all its restarts. It is empty until the first line."""
        name = "{namespace}_{name}_{uid}".format(**pod["metadata"])
        folder = self._directory / pod["spec"]["nodeName"] / "log" / "pods" / name / container
        files = folder.glob("*.log")
        lines = (line for file in files for line in file.read_text().split("\n")[:-1])
        rows = (line.split(" ", 3) for line in lines)
        logged = (LogLine(datetime.fromisoformat(at).timestamp(), text) for at, _, _, text in rows)
        return sorted(logged, key=lambda line: line.time)

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while waiting := self._archives.keys() - self._ready():
            self.check()
            if time.monotonic() > deadline:
                what_happened = f"was not ready after {START_SECONDS} s"
                raise self._processes.failure(min(waiting), what_happened)
            time.sleep(_POLL_SECONDS)

    def _ready(self) -> set[str]:
        return {
            node["metadata"]["name"]
            for node in json.loads(self._cluster.kubectl("get", "nodes", "--output=json"))["items"]
            for condition in node["status"].get("conditions", ())
            if (condition["type"], condition["status"]) == ("Ready", "True")
        }
