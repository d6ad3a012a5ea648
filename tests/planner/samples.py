"""Variations on the tests' fabric."""

from tests.fabrics import rendered, spec_of

RED, BLUE, SPARE, RED6 = "10.200.0.0/24", "10.201.0.0/24", "10.202.0.0/24", "fd00:0:c8::/64"
ALLOW = [{"protocol": "ICMP"}, {"protocol": "TCP", "port": 9100}, {"protocol": "UDP", "port": 862}]
SERVICES = [{"name": "storage", "prefixes": ["192.0.2.0/24", "2001:db8:5::/64"]}]
STORAGE = ("192.0.2.9", "2001:db8:5::9")
ATTACHED = ("INTERFACE", "PORTCHANNEL_MEMBER", "VLAN_MEMBER", "VLAN_SUB_INTERFACE")


def compact(documents):
    """As rendered, less all but one of the hundred ports that the Switch does not declare."""
    configs = rendered(documents)
    for config in configs.values():
        keys = (key for table in ATTACHED for key in config.get(table, ()))
        declared = {name.partition(".")[0] for key in keys for name in key.split("|")}
        undeclared = [port for port in config["PORT"] if port not in declared]
        config["PORT"] = {p: e for p, e in config["PORT"].items() if p not in undeclared[:-1]}
    return configs


def with_prefixes(documents, **tenants):
    """Gives each tenant a prefix, or a list of them."""
    for tenant, prefixes in tenants.items():
        listed = [prefixes] if isinstance(prefixes, str) else prefixes
        spec_of(documents, tenant)["fabrics"] = [{"name": "f", "prefixes": listed}]
    return documents


def with_vrfs(documents, **prefixes):
    """Sets the VRF back end, with VrfRed and VrfBlue. A tenant may be given a prefix or a list."""
    with_prefixes(documents, **prefixes)
    spec_of(documents, "f")["isolation"]["backend"] = "Vrf"
    for vlan, tenant in enumerate(("red", "blue"), 101):
        (own,) = spec_of(documents, tenant).setdefault("fabrics", [{"name": "f"}])
        own |= {"vrf": f"Vrf{tenant.title()}", "vlan": vlan}
    return documents


def with_sites_vrfs(documents, *vrfs):
    """Returns the switches of an External underlay, which has these VRFs and already enforces."""
    fabric, switches = documents[0], [d for d in documents if d["kind"] == "Switch"]
    isolation = fabric["spec"]["isolation"] | {"backend": "Acl"}
    by_address = fabric | {"spec": fabric["spec"] | {"underlay": "Managed", "isolation": isolation}}
    configs = compact([by_address, *switches])
    return {name: config | {"VRF": {vrf: {} for vrf in vrfs}} for name, config in configs.items()}
