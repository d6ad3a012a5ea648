"""Entries that several tests write."""

from railwright.configdb.config import Edits, Entry, Key, merged
from railwright.lab.conformance.bench import Bench, Skip
from railwright.topology.identity import memberships

WRED: Entry = {
    "ecn": "ecn_all",
    "wred_green_enable": "true",
    "green_min_threshold": "1048576",
    "green_max_threshold": "2097152",
    "green_drop_probability": "5",
}


def require_routable(bench: Bench, port: str) -> None:
    if group := memberships(bench.config).get(port):
        raise Skip(f"{port} is in {group}, so it cannot have an address; name another port")


def address_on(bench: Bench, port: str, address: str) -> Edits:
    require_routable(bench, port)
    routed = merged(bench.config, Key("INTERFACE", port), {})
    return routed | {Key("INTERFACE", f"{port}|{address}"): {}}
