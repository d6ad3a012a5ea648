"""What the twins' ASICs would do with packets. It imports nothing that plans or compiles."""

import json
from functools import cache, lru_cache
from ipaddress import ip_address, ip_interface, ip_network

from railwright.lab.twin.config import items
from railwright.lab.twin.packets import ROCE, is_deny_rule, rules_hit


def passing(twin, topology):
    """The (source, destination) nodes whose packets this switch's ACLs let in, up or down."""
    programmed, hosts = twin.programmed(), topology.hosts
    addresses = [
        (host.node, str(ip_interface(address).ip))
        for port, host in hosts.items()
        for address in topology.ports[port].addresses
    ]
    return {
        (host.node, node)
        for port, host in hosts.items()
        if port.switch == twin.name
        for node, address in addresses
        if node != host.node
        and not any(
            is_deny_rule(programmed["ACL_RULE"][rule])
            for rule in rules_hit(programmed, port.name, address)
        )
    }


@cache
def host_address(subnet, prefix=None):
    """Of the host on a leaf's /31, or on that subnet's counterpart in a tenant's prefix."""
    address = int(ip_interface(subnet).ip) ^ 1
    if prefix:
        span = ip_network(prefix)
        address = int(span.network_address) | address & int(span.hostmask)
    return str(ip_address(address))


def let_in(programmed, port, sources, destinations):
    """The (source, destination) addresses of the RoCE packets that a port's ACLs let in."""
    rules = {
        key: rule
        for key, rule in programmed.get("ACL_RULE", {}).items()
        if port in items(rule.get("IN_PORTS", port)) and rule.get("IP_PROTOCOL", "17") == "17"
    }
    for key, rule in rules.items():  # So that a change to other ports finds the last answer.
        rules[key] = {field: value for field, value in rule.items() if field != "IN_PORTS"}
    acls = {"ACL_TABLE": programmed.get("ACL_TABLE", {}), "ACL_RULE": rules}
    return _let_in(json.dumps(acls, sort_keys=True), port, sources, destinations)


@lru_cache(maxsize=1024)
def _let_in(acls, port, sources, destinations):
    acls = json.loads(acls)
    return {
        (source, destination)
        for source in sources
        for destination in destinations
        if not any(
            is_deny_rule(acls["ACL_RULE"][rule])
            for rule in rules_hit(acls, port, destination, {**ROCE, "SRC_IP": source})
        )
    }


def pairs(*jobs):
    """Each way between the nodes of each job."""
    return {(f"n{a}", f"n{b}") for nodes in jobs for a in nodes for b in nodes if a != b}


def ports_down(twin):
    ports = twin.config["PORT"].items()
    return {port for port, entry in ports if port in twin.flaps and entry["admin_status"] != "up"}


def without_markers(config):
    inert = ("RW_FENCE_", "RW_OPERATOR", "RW_SWITCH_")
    schedulers = {k: e for k, e in config["SCHEDULER"].items() if not k.startswith(inert)}
    return config | {"SCHEDULER": schedulers}
