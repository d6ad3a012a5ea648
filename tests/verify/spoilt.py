"""A fabric with tenant prefixes, spoilt at random in ways that one switch alone may not show."""

import random
from functools import cache

from railwright.configdb.config import Key, edited
from tests.fabrics import clos, intent, load, rendered
from tests.planner.samples import BLUE, RED, RED6, with_prefixes

JOBS = [intent("red/a", [0, 3, 7]), intent("blue/b", [1, 4]), intent("green/c", [2, 6])]
FIELDS = {
    "PORT": {"mtu": "1500", "speed": "100000", "admin_status": "down", "autoneg": "on"},
    "BGP_NEIGHBOR": {"asn": "65123", "admin_status": "down"},
    "BGP_NEIGHBOR_AF": {"admin_status": "down"},
    "BGP_GLOBALS": {"local_asn": "64000", "graceful_shutdown": "true"},
    "INTERFACE": {"vrf_name": "Vrf1"},
    "PORT_QOS_MAP": {"pfc_enable": "4"},
    "PFC_WD": {"action": "alert"},
    "SCHEDULER": {"weight": "3", "type": "STRICT"},
    "ACL_RULE": {"DST_IP": "10.200.0.0/15", "PACKET_ACTION": "FORWARD"},
}


def documents(ipv6, prefixes, **fabric):
    return [*with_prefixes(clos(9, rails=1, spines=2, ipv6=ipv6, **fabric), **prefixes), *JOBS]


@cache
def fabric(ipv6, has_former, underlay):
    prefixes = {"red": [RED, RED6] if ipv6 else RED, "blue": BLUE}
    configs = rendered(documents(ipv6, prefixes))
    declared = {"blue": BLUE} if has_former else prefixes
    inputs = load(documents(ipv6, declared, underlay=underlay))
    return inputs.topologies["f"], inputs.claims["f"], configs


def spoilt(seed):
    """Returns the arguments of `verify`."""
    rng = random.Random(seed)
    underlay = rng.choice(["Managed", "Managed", "External"])
    topology, claims, configs = fabric(rng.random() < 0.3, rng.random() < 0.2, underlay)
    configs, neighbours = dict(configs), {name: [] for name in configs}
    for _ in range(rng.randrange(4)):
        name = rng.choice(sorted(configs))
        config, port = configs[name], rng.choice(topology.switches[name].spec.ports).name
        address = f"10.{rng.choice([128, 200, 200, 201])}.0.{rng.randrange(18)}"
        table = rng.choice([table for table in FIELDS if table in config])
        key = rng.choice(sorted(config[table]))
        changed = config[table][key] | dict([rng.choice(sorted(FIELDS[table].items()))])
        match rng.randrange(5):
            case 0:
                neighbours[name].append((port, address))
            case 1:
                subnet = Key("INTERFACE", f"{port}|{address}/{rng.choice([30, 31, 32])}")
                configs[name] = edited(config, {subnet: {}})
            case 2:
                configs[name] = edited(config, {Key(table, key): None})
            case _:
                configs[name] = edited(config, {Key(table, key): changed})
    if rng.random() < 0.1:
        del configs[rng.choice(["spine-0", "spine-1"])]
    return topology, claims, configs, None, neighbours
