"""Fabrics as the last release left them, after its own `apply`. make.py records them.

Leaves `leaf-0-0` (n0 to n2) and `leaf-1-0` (n3 to n5) hang from `spine-0` and `spine-1`. Storage
is on Ethernet8 of `spine-0`. The switches began with no isolation, and have had one base rollout.
(`audit` has not, since that mode changes no base.) Each call gives a fresh copy, which a test may edit.
"""

import gzip
import json
from pathlib import Path

CASES = ("ipv4", "dual", "allow", "prefixes", "audit", "ipv4-202505")
CASES += ("ipv6-links", "ipv6-links-202505")
STORAGE, STORAGE6 = "192.0.2.0/24", "2001:db8:5::/64"


def _recorded(case):
    return json.loads(gzip.decompress(Path(__file__).with_name(f"{case}.json.gz").read_bytes()))


def documents(case):
    """The resources, with the running intents."""
    return _recorded(case)["documents"]


def intents(case):
    """Each owner's node numbers. The other nodes are free."""
    return {
        document["metadata"]["namespace"]: [int(m["node"][1:]) for m in document["spec"]["members"]]
        for document in documents(case)
        if document["kind"] == "FabricIntent"
    }


def configs(case):
    return _recorded(case)["configs"]


def stored(case):
    """Ledgers and histories by switch and document, as a MemoryShelf holds them."""
    files = _recorded(case)["state"]
    return {tuple(name.split(".")[:2]): text.encode() for name, text in files.items()}


def state(case, folder):
    """Fills a folder for `--state` with the ledgers and histories, and returns it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in _recorded(case)["state"].items():
        (folder / name).write_text(text)
    return folder


def secrets():
    """The ledgers and histories of `ipv4`, as the release's operator would keep them."""
    return _recorded("ipv4")["secrets"]
