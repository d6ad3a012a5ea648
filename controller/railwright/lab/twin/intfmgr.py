"""Simulates intfmgrd and the kernel: each routed port's addresses and its ARP/ND entries.

Linux keeps a neighbour after the address on which it was learnt is removed, and the GCU flushes
neighbours only on VLANs. SONiC's kernel collects none while it has under 1,024, so here none ever
ages out.
"""

from collections.abc import Collection
from random import Random

from railwright.lab.twin.config import Changes, Config, Entry
from railwright.lab.twin.links import ADDRESSED
from railwright.lab.twin.packets import is_within

_TABLES = (*ADDRESSED, "LOOPBACK_INTERFACE", "VLAN_SUB_INTERFACE")
_IN_DEFAULT_VRF: Entry = {"vrf": ""}
_OK: Entry = {"state": "ok"}


class InterfaceManager:
    """Applies CONFIG_DB's changes one address at a time, so it can lag behind."""

    def __init__(self, shuffle: Random | None) -> None:
        self._shuffle = shuffle
        self.addresses: dict[str, Entry] = {}
        self.neighbours: set[tuple[str, str]] = set()
        # Addresses to process. True if one was deleted meanwhile, even if it has been re-added.
        self.queue: dict[str, bool] = {}

    def notice(self, changes: Changes) -> None:
        for (table, key), entry in changes.items():
            if table in _TABLES and "|" in key:
                self.queue[key] = self.queue.get(key, False) or entry is None

    def step(self, config: Config) -> bool:
        if not self.queue:
            return False
        key = self._shuffle.choice(list(self.queue)) if self._shuffle else next(iter(self.queue))
        found = (config[table][key] for table in _TABLES if key in config.get(table, ()))
        deleted, entry = self.queue.pop(key), next(found, None)
        if entry is not None and not deleted:
            self.addresses[key] = entry
            return True
        self._remove(key)
        if entry is not None:
            self.queue[key] = False
        return True

    def catch_up(self, config: Config) -> None:
        while self.step(config):
            pass

    def learn(self, port: str, ip: str) -> bool:
        if is_answered := any(is_within(ip, subnet) for subnet in self._subnets(port)):
            self.neighbours.add((port, ip))
        return is_answered

    def keep_neighbours_on(self, ports: Collection[str]) -> None:
        self.neighbours = {(port, ip) for port, ip in self.neighbours if port in ports}

    def state_table(self) -> dict[str, Entry]:
        """Builds STATE_DB's INTERFACE_TABLE."""
        ports = (key.partition("|")[0] for key in self.addresses)
        return dict.fromkeys(ports, _IN_DEFAULT_VRF) | dict.fromkeys(self.addresses, _OK)

    def neighbour_table(self) -> dict[str, Entry]:
        """Builds APPL_DB's NEIGH_TABLE."""
        return {
            f"{port}:{ip}": {"neigh": "02:00:00:00:00:01", "family": f"IPv{6 if ':' in ip else 4}"}
            for port, ip in sorted(self.neighbours)
        }

    def _subnets(self, port: str) -> list[str]:
        return [key.partition("|")[2] for key in self.addresses if key.startswith(f"{port}|")]

    def _remove(self, key: str) -> None:
        self.addresses.pop(key, None)
        port = key.partition("|")[0]
        # The kernel flushes a port's ARP entries only when its last IPv4 address is removed.
        if self.neighbours and ":" not in key and all(":" in each for each in self._subnets(port)):
            self.neighbours = {(p, ip) for p, ip in self.neighbours if p != port or ":" in ip}
