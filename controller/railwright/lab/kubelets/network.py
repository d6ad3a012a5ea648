"""One network namespace for the control plane, the nodes, the switches and their caller."""

import ctypes
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv4Network
from pathlib import Path

from railwright.lab.cluster.control_plane import SERVICE_ADDRESS
from railwright.lab.cluster.errors import ClusterError
from railwright.lab.debian import PATH

BRIDGE = "railwright-pods"
NETWORK = IPv4Network("10.88.0.0/16")
GATEWAY = str(NETWORK[1])
TO_LOOPBACK = str(NETWORK[2])
"""The address at which a pod reaches the caller's loopback, where the simulated switches listen."""
MOST_NODES = 200
_CLONE_NEWNET = 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)

_LINKS = f"""
link set lo up
link add {BRIDGE} address 02:00:00:00:00:01 type bridge
address add {GATEWAY}/{NETWORK.prefixlen} dev {BRIDGE}
address add {TO_LOOPBACK} dev {BRIDGE}
address add {SERVICE_ADDRESS} dev {BRIDGE}
link set {BRIDGE} up
"""
_TRANSLATION = f"""
table ip loopback {{
  chain prerouting {{
    type nat hook prerouting priority dstnat
    ip daddr {TO_LOOPBACK} dnat to 127.0.0.1
  }}
}}
"""


@contextmanager
def private_network() -> Iterator[None]:
    """Moves this thread to a network with no route out, so fetch everything first.

    Threads and processes that it starts stay there. Existing threads stay outside.
    """
    with Path("/proc/thread-self/ns/net").open("rb") as outside:
        _check(_libc.unshare(_CLONE_NEWNET))
        try:
            _run(_LINKS, "ip", "-batch", "-")
            _run(_TRANSLATION, "nft", "--file", "-")
            Path(f"/proc/sys/net/ipv4/conf/{BRIDGE}/route_localnet").write_text("1")
            yield
        finally:
            _check(_libc.setns(outside.fileno(), _CLONE_NEWNET))


def add_node(number: int) -> tuple[str, dict[str, str]]:
    """Adds a node's address, and returns it with its pods' range. Needs `private_network`."""
    first = 256 * (number + 1)
    address = str(NETWORK[first + 1])
    _run("", "ip", "address", "replace", address, "dev", BRIDGE)
    pods = {"rangeStart": str(NETWORK[first + 2]), "rangeEnd": str(NETWORK[first + 254])}
    return address, {"subnet": str(NETWORK), "gateway": GATEWAY, **pods}


def _run(script: str, *command: str) -> None:
    done = subprocess.run(command, input=script, capture_output=True, text=True, env={"PATH": PATH})
    if done.returncode:
        raise ClusterError(f"Cannot set up the kubelets' network: {done.stderr.strip()}")


def _check(result: int) -> None:
    if result:
        raise ClusterError(f"Cannot change network namespace: {os.strerror(ctypes.get_errno())}")
