"""Simulates vrfmgrd, intfmgrd and the kernel: VRFs, interfaces, addresses and ARP/ND entries.

Linux keeps a neighbour after the address on which it was learnt is removed, and the GCU flushes
neighbours only on VLANs. SONiC's kernel collects none while it has under 1,024, so here none ever
ages out.
"""

from collections.abc import Collection

from railwright.lab.twin import links
from railwright.lab.twin.config import Changes, Config, Entry, text
from railwright.lab.twin.layer3.orchagent import Orchagent
from railwright.lab.twin.layer3.tasks import Tasks
from railwright.lab.twin.packets import is_within

_TABLES = (*links.ADDRESSED, "LOOPBACK_INTERFACE")
_OK: Entry = {"state": "ok"}


class InterfaceManager:
    def __init__(self, orchagent: Orchagent) -> None:
        self.vrf_devices: set[str] = set()
        self.vrfs: dict[str, str] = {}
        """The VRF of each interface, or "" for the default one."""
        self.addresses: dict[str, Entry] = {}
        self.neighbours: set[tuple[str, str]] = set()
        self.changes = 0
        """Rises whenever an interface or an address comes or goes."""
        self._orchagent = orchagent
        self._config: Config = {}
        self._vrf_tasks = Tasks(self._handle_vrf)
        self._interface_tasks = Tasks(self._handle_entry)
        self.tasks = self._vrf_tasks, self._interface_tasks

    def notice(self, config: Config, changes: Changes) -> None:
        self._config = config
        for (table, key), entry in changes.items():
            if table in _TABLES:
                self._interface_tasks.add(key, entry)
            elif table in ("VRF", "VNET"):
                self._vrf_tasks.add(key, entry)

    def learn(self, interface: str, ip: str) -> bool:
        if is_answered := any(is_within(ip, subnet) for subnet in self._subnets(interface)):
            self.neighbours.add((interface, ip))
        return is_answered

    def keep_neighbours_on(self, interfaces: Collection[str]) -> None:
        self.neighbours = {(name, ip) for name, ip in self.neighbours if name in interfaces}

    def state_table(self) -> dict[str, Entry]:
        """Builds STATE_DB's INTERFACE_TABLE."""
        bound: dict[str, Entry] = {name: {"vrf": vrf} for name, vrf in self.vrfs.items()}
        return bound | dict.fromkeys(self.addresses, _OK)

    def neighbour_table(self) -> dict[str, Entry]:
        """Builds APPL_DB's NEIGH_TABLE."""
        return {
            f"{port}:{ip}": {"neigh": "02:00:00:00:00:01", "family": f"IPv{6 if ':' in ip else 4}"}
            for port, ip in sorted(self.neighbours)
        }

    def _handle_vrf(self, name: str, entry: Entry | None) -> bool:
        if entry is not None:
            self.vrf_devices.add(name)
        elif name in self.vrf_devices and name not in self._orchagent.routers:
            return False
        else:
            self.vrf_devices.discard(name)
        self._orchagent.vrf_tasks.add(name, entry)
        return True

    def _handle_entry(self, key: str, entry: Entry | None) -> bool:
        name, _, address = key.partition("|")
        if address:
            is_done = self._remove_address(key) if entry is None else self._add_address(key, entry)
        else:
            is_done = self._unbind(name) if entry is None else self._bind(name, entry)
        self.changes += is_done
        return is_done

    def _bind(self, name: str, entry: Entry) -> bool:
        vrf = text(entry, "vrf_name") or text(entry, "vnet_name")
        if not links.has_device(self._config, name) or (vrf and vrf not in self.vrf_devices):
            return False
        # intfmgrd logs a change of VRF, and drops the whole update.
        if self.vrfs.get(name, vrf) == vrf:
            if vrf and name not in self.vrfs:
                self._flush(name)
            self.vrfs[name] = vrf
            self._orchagent.interface_tasks.add(name, entry | {"vrf_name": vrf})
        return True

    def _unbind(self, name: str) -> bool:
        if any(not subnet.startswith("fe80:") for subnet in self._subnets(name)):
            return False
        # An interface that was in the default VRF is not taken down, and keeps its ND entries.
        if self.vrfs.pop(name, "") or "." in name:
            self._flush(name)
        self._orchagent.interface_tasks.add(name, None)
        return True

    def _add_address(self, key: str, entry: Entry) -> bool:
        if key.partition("|")[0] not in self.vrfs:
            return False
        self.addresses[key] = entry
        self._orchagent.interface_tasks.add(key, entry)
        return True

    def _remove_address(self, key: str) -> bool:
        self.addresses.pop(key, None)
        self._orchagent.interface_tasks.add(key, None)
        name = key.partition("|")[0]
        # The kernel flushes a port's ARP entries only when its last IPv4 address is removed.
        if self.neighbours and ":" not in key and all(":" in each for each in self._subnets(name)):
            self.neighbours = {(n, ip) for n, ip in self.neighbours if n != name or ":" in ip}
        return True

    def _flush(self, name: str) -> None:
        """Linux takes a device down and up as it joins or leaves a VRF, to flush its neighbours."""
        self.neighbours = {each for each in self.neighbours if each[0] != name}

    def _subnets(self, name: str) -> list[str]:
        return [key.partition("|")[2] for key in self.addresses if key.startswith(f"{name}|")]
