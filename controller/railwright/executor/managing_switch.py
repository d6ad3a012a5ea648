"""Finds which Switch resource manages a device, by the name that Railwright stored on it.

The address does not matter. Nor can the MAC address and hostname decide: virtual switches share
both, and a replacement changes the MAC address.
"""

import re

from railwright.api.base import NAME_PATTERN
from railwright.common.errors import UserError
from railwright.compiler import markers
from railwright.compiler.markers import SwitchName
from railwright.configdb.config import Config, lookup
from railwright.executor.ledger import Ledgers
from railwright.isolation.names import is_unused
from railwright.topology.identity import hostname_of, mac_of
from railwright.topology.topology import Topology


class SameSwitch(UserError):
    """Another Switch resource manages the device."""

    def __init__(self, message: str, *, former: str = "") -> None:
        super().__init__(message)
        self.former = former
        """That Switch's name, if it is not among the resources and so can be taken over."""


async def former_name(
    topology: Topology, switch: str, config: Config, ledgers: Ledgers, *, operator: bool
) -> str:
    """Returns the device's previous Switch name, if any, whose records it inherits.

    Raises SameSwitch if another Switch still manages it.
    """
    own, found = SwitchName(topology.fabric.name, switch), markers.names(config)
    former = ""
    for name in sorted(found):
        if name == own:
            break  # If two Switches took it at once, the first by name keeps it.
        if not await _is_copy(name, switch, config, ledgers):
            await _check_released(topology, name, own, config, ledgers, operator=operator)
            former = name.switch
    if not found and markers.tokens(config):
        former = await _by_hostname(topology, own, config, ledgers, operator=operator)
    for old in topology.moved_from.get(switch, ()):
        if former != old and not await ledgers.has(switch):
            problem = f"it has the cabling of Switch {old}, but does not say that it was {old}"
            hint = f"correct spec.management, or if {old} was replaced, set {old} to Fenced"
            raise SameSwitch(f"{problem}; {hint}")
    return "" if former == switch or own in found else former


async def _is_copy(name: SwitchName, switch: str, config: Config, ledgers: Ledgers) -> bool:
    """Whether the name came with a configuration that was copied from other hardware."""
    if name.switch == switch or hostname_of(config) != switch:
        return False
    return await _is_of_other_hardware(name.switch, config, ledgers)


async def _is_of_other_hardware(switch: str, config: Config, ledgers: Ledgers) -> bool:
    _, saved = await ledgers.read(switch)
    return saved.chassis not in ("", mac_of(config))


async def _check_released(
    topology: Topology,
    name: SwitchName,
    own: SwitchName,
    config: Config,
    ledgers: Ledgers,
    *,
    operator: bool,
) -> None:
    """Raises SameSwitch unless the Switch called `name` no longer manages the device."""
    problem = f"{own} is the same switch as {name}, which manages it"
    if name.switch in topology.roster.get(name.fabric, ()):
        raise SameSwitch(f"{problem}; correct spec.management, or delete one of the two")
    has_records = await ledgers.has(name.switch)
    if name.fabric in topology.roster and (has_records or await ledgers.has(own.switch)):
        return
    if is_unused(config) and (name.switch == own.switch or not has_records):
        return
    # An operator sees every resource, so a name that is only in its ledgers has been deleted.
    for switch in (name.switch, own.switch) if operator else ():
        if name.key.name in (await ledgers.read(switch))[1].names:
            return
    hint = "correct spec.management. To move it here, `unmanage` it there"
    otherwise = f"remove {name.key} from it" if operator else "give --take-over"
    raise SameSwitch(f"{problem}; {hint}, or {otherwise}", former=name.switch)


async def _by_hostname(
    topology: Topology, own: SwitchName, config: Config, ledgers: Ledgers, *, operator: bool
) -> str:
    """Finds the previous name of a switch last written by a release that stored no name on it."""
    hostname = hostname_of(config)
    place = topology.switches[own.switch].spec.chassis
    if hostname in (own.switch, place and place.card_name.lower()):
        return ""
    for fabric, switches in topology.roster.items():
        if hostname in switches:
            problem = f"{own} is the same switch as {SwitchName(fabric, hostname)}, by its hostname"
            raise SameSwitch(f"{problem}; correct spec.management, or delete one of the two")
    if await ledgers.has(own.switch):
        return ""
    olds = [old for old, new in topology.renamed.items() if new == own.switch]
    for old in [*olds, hostname] if re.fullmatch(NAME_PATTERN, hostname) else olds:
        if await ledgers.has(old) and not await _is_of_other_hardware(old, config, ledgers):
            return old
    if operator and lookup(config, markers.OPERATOR):
        problem = f"{own} has no ledger, and an operator manages the switch under another name"
        hint = f"correct spec.management, or if none does, remove {markers.OPERATOR} from it"
        raise SameSwitch(f"{problem}; {hint}")
    return ""
