"""Reads everything that the Planner needs from one switch."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from railwright.configdb.config import Config
from railwright.configdb.facts import Facts, Health
from railwright.isolation.backends import BACKEND
from railwright.isolation.names import AUDIT_OWNER, isolation_rules, owner_in
from railwright.planner.model import Observed
from railwright.sonic.readings import read_facts, read_health, read_hits, read_interfaces, read_lldp
from railwright.sonic.switch import SwitchClient, SwitchError
from railwright.topology.neighbours import Neighbour


class Expected(NamedTuple):
    """The configuration that a switch should have, and the tables that are enough to show it."""

    config: Config
    tables: Collection[str]

    async def is_confirmed(self, client: SwitchClient) -> bool:
        """An absent table fails a Get as an error does, so only a whole read can show that."""
        wanted = {name: self.config.get(name, {}) for name in sorted(self.tables)}
        return all(wanted.values()) and await client.confirms(wanted)


async def read_switch(
    client: SwitchClient,
    facts: Facts = Facts(),
    *,
    ask_facts: bool = True,
    ask_lldp: bool = False,
    ask_interfaces: bool | None = None,
    ask_routers: bool = False,
    neighbours: Sequence[Neighbour] = (),
    expected: Expected | None = None,
) -> Observed:
    """Reads a switch. Isolation needs no facts, health or counters, so those may fail.

    `ask_interfaces` is about its addresses and ARP/ND entries. True requires them, None reads them
    if it can, and False skips them. A rule to a tenant prefix always requires them.
    `ask_routers` requires them with the router interfaces, as does a rule that relies on a VRF.
    All of CONFIG_DB is read, unless `expected` is confirmed.
    """
    # CONFIG_DB first: a rule that is in neither answer has then left the ASIC too.
    if expected and await expected.is_confirmed(client):
        config = expected.config
    else:
        config = await client.read_config()
    status = await client.read_acl_status()
    interfaces = None
    ask_routers = ask_routers or BACKEND.has_vrf_permits(config)
    is_needed = ask_routers or ask_interfaces or bool(BACKEND.tenant_prefixes(config))
    if is_needed:
        interfaces = await read_interfaces(client, routers=ask_routers)
    elif ask_interfaces is None:
        with suppress(SwitchError):
            interfaces = await read_interfaces(client)
    audits = [key.name for key, _ in isolation_rules(config) if owner_in(key.name) == AUDIT_OWNER]
    hits = None
    with suppress(SwitchError):
        facts = await read_facts(client, config) if ask_facts else facts
    health = Health(told=False) if ask_facts else None
    with suppress(SwitchError):
        health = await read_health(client, config, neighbours) if ask_facts else None
    with suppress(SwitchError):
        hits = await read_hits(client, audits) if audits else None
    would_drop = None if hits is None else sum(hits.values())
    lldp = await read_lldp(client) if ask_lldp else None
    return Observed(
        config,
        status,
        facts=facts,
        would_drop=would_drop,
        health=health,
        interfaces=interfaces,
        skipped_interfaces=not is_needed and ask_interfaces is not None,
        lldp=lldp,
    )
