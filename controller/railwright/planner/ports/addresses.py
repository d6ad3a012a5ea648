"""Adds a port's tenant-prefix address when it is granted, and removes it when it is revoked."""

from collections import defaultdict

from railwright.configdb.config import Key
from railwright.isolation.backend import LeafStep
from railwright.isolation.prefixes import INTERFACE
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId


def add_address_edits(step: LeafStep, allocator: PortAllocator, view: SwitchView) -> None:
    leaf, addresses, present = view.switch, view.addresses, view.config.get(INTERFACE, {})
    for trace in (trace for traces in addresses.configured.values() for trace in traces):
        owner = trace.prefix.owner
        if allocator.assigned.owner_of.get(PortId(leaf, trace.port)) != owner:
            step.stale += [owner] if owner not in step.stale else []
            if not allocator.is_frozen(owner):
                step.permits[Key(INTERFACE, trace.name)] = None
    granted = defaultdict(list)
    for port in allocator.topology.host_ports(leaf) if allocator.numbering.of else ():
        holder, one = allocator.granted.owner_of.get(port), view.vrfs.on_port.get(port.name)
        if holder and holder not in step.over_budget and (not one or one.is_outside):
            granted[holder].append(port)
    for holder, ports in granted.items():
        for name in allocator.numbering.wanted(ports, holder):
            # While the previous one is leaving the kernel, STATE_DB would confirm this too soon.
            if name not in present and not addresses.is_in_kernel(name):
                step.permits[Key(INTERFACE, name)] = {}
