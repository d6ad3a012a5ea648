"""What the twins' ASICs would do with packets. It imports nothing that plans or compiles."""

from ipaddress import ip_interface

from railwright.lab.twin.packets import drops, rules_hit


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
            drops(programmed["ACL_RULE"][rule])
            for rule in rules_hit(programmed, port.name, address)
        )
    }


def pairs(*jobs):
    """Each way between the nodes of each job."""
    return {(f"n{a}", f"n{b}") for nodes in jobs for a in nodes for b in nodes if a != b}


def ports_down(twin):
    ports = twin.config["PORT"].items()
    return {port for port, entry in ports if port in twin.flaps and entry["admin_status"] != "up"}


def without_markers(config):
    inert = ("RW_FENCE_", "RW_OPERATOR")
    schedulers = {k: e for k, e in config["SCHEDULER"].items() if not k.startswith(inert)}
    return config | {"SCHEDULER": schedulers}
