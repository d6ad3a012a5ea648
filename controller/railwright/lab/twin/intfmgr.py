"""The kernel's side of a routed port: the addresses that it has, and the neighbours it has heard.

Linux keeps a neighbour when the address that it was heard on goes, and the updater flushes only a
VLAN's. SONiC's kernel collects none while it has under 1,024, so here none ever ages out.
"""

from collections.abc import Collection
from random import Random

from railwright.lab.twin.config import Changes, Config, Entry
from railwright.lab.twin.packets import is_within

_TABLES = (
    "INTERFACE",
    "LOOPBACK_INTERFACE",
    "PORTCHANNEL_INTERFACE",
    "VLAN_INTERFACE",
    "VLAN_SUB_INTERFACE",
)


class InterfaceManager:
    """Follows CONFIG_DB one address at a time, and may be any number of addresses behind."""

    def __init__(self, shuffle: Random | None) -> None:
        self._shuffle = shuffle
        self.addresses: dict[str, Entry] = {}
        self.neighbours: set[tuple[str, str]] = set()
        # Addresses to look at. True where one was deleted meanwhile, even if it is back.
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

    def hear(self, port: str, ip: str) -> bool:
        if is_answered := any(is_within(ip, subnet) for subnet in self._subnets(port)):
            self.neighbours.add((port, ip))
        return is_answered

    def keep_neighbours_on(self, ports: Collection[str]) -> None:
        self.neighbours = {(port, ip) for port, ip in self.neighbours if port in ports}

    def state_table(self) -> dict[str, Entry]:
        """STATE_DB's INTERFACE_TABLE."""
        ports: dict[str, Entry] = {key.partition("|")[0]: {"vrf": ""} for key in self.addresses}
        return ports | {key: {"state": "ok"} for key in self.addresses}

    def neighbour_table(self) -> dict[str, Entry]:
        """APPL_DB's NEIGH_TABLE."""
        return {
            f"{port}:{ip}": {"neigh": "02:00:00:00:00:01", "family": f"IPv{6 if ':' in ip else 4}"}
            for port, ip in sorted(self.neighbours)
        }

    def _subnets(self, port: str) -> list[str]:
        return [key.partition("|")[2] for key in self.addresses if key.startswith(f"{port}|")]

    def _remove(self, key: str) -> None:
        self.addresses.pop(key, None)
        port = key.partition("|")[0]
        # Only with a port's last IPv4 address does the kernel forget its ARP entries.
        if ":" not in key and all(":" in subnet for subnet in self._subnets(port)):
            self.neighbours = {(p, ip) for p, ip in self.neighbours if p != port or ":" in ip}
