"""Watches what a leader sends when it wakes to find that another has the Lease."""

from collections import Counter
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from railwright.k8s.store import API_KINDS
from railwright.lab.cluster.nodes import is_held
from tests.operator.chaos.taps import reviewing, rule

_WRITES = ["CREATE", "UPDATE", "DELETE"]
_LEADERS_RESOURCES = [
    rule("", _WRITES, ["pods", "secrets", "nodes"]),
    rule("railwright.dev", _WRITES, ["fabricintents", "fabricintents/status"]),
    rule("railwright.dev", _WRITES, ["switches/status", "fabrics/status"]),
]
_API = "the API server"


class LateWrites:
    """A stop can fall between the last check and the sending, so one to each place is allowed."""

    def __init__(self, pid):
        self.is_counting = False
        self.counts = Counter()
        self._pid, self._ports = pid, {}

    def faults(self):
        return [f"{count} writes to {place}" for place, count in self.counts.items() if count > 1]

    @asynccontextmanager
    async def watching(self, chaos):
        switches = await chaos.site.kube.list(API_KINDS["Switch"])
        self._ports = {s["metadata"]["name"]: s["spec"]["management"]["port"] for s in switches}
        token = chaos.replicas.by_pid[self._pid].token_id
        extra, key = "request.userInfo.extra", "'authentication.kubernetes.io/credential-id'"
        is_its = f"has({extra}) && {key} in {extra} && 'JTI={token}' in {extra}[{key}]"
        listeners = {tap: partial(self._on_set, name) for name, tap in chaos.taps.items()}
        for tap, listener in listeners.items():
            tap.on_set.append(listener)
        try:
            async with reviewing(
                chaos.site,
                "late",
                self._on_request,
                chaos.witness.report,
                rules=_LEADERS_RESOURCES,
                matchConditions=[{"name": "the-paused-replica", "expression": is_its}],
                failurePolicy="Ignore",  # It is called for a moment after its removal.
            ):
                yield
        finally:
            for tap, listener in listeners.items():
                tap.on_set.remove(listener)

    def _on_request(self, request):
        """Any replica may change a pod's finalizer."""
        is_pod = request["resource"]["resource"] == "pods"
        if not is_pod or is_held(request["object"]) != is_held(request["oldObject"]):
            self.counts[_API] += self.is_counting

    async def _on_set(self, switch, port):
        self.counts[switch] += self.is_counting and (port, self._ports[switch]) in _connections(
            self._pid
        )


def _connections(pid):
    """By both ports, since connections to different servers can share a local one."""
    files = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            files.add(str(descriptor.readlink()))
    tables = (Path("/proc/net", name) for name in ("tcp", "tcp6"))
    rows = (row.split() for t in tables if t.exists() for row in t.read_text().splitlines()[1:])
    ends = (row[1:3] for row in rows if f"socket:[{row[9]}]" in files)
    return {tuple(int(end.partition(":")[2], 16) for end in pair) for pair in ends}
