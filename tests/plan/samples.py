"""Variations on the tests' fabric."""

from tests.fabrics import rendered, spec_of

RED, BLUE, SPARE, RED6 = "10.200.0.0/24", "10.201.0.0/24", "10.202.0.0/24", "fd00:0:c8::/64"
ALLOW = [{"protocol": "ICMP"}, {"protocol": "TCP", "port": 9100}, {"protocol": "UDP", "port": 862}]


def compact(documents):
    """As rendered, less the hundred ports that are down and have no entry elsewhere."""
    return {
        name: config
        | {"PORT": {p: e for p, e in config["PORT"].items() if p in config["INTERFACE"]}}
        for name, config in rendered(documents).items()
    }


def with_prefixes(documents, **tenants):
    """Gives each tenant a prefix, or a list of them."""
    for tenant, prefixes in tenants.items():
        listed = [prefixes] if isinstance(prefixes, str) else prefixes
        spec_of(documents, tenant)["fabrics"] = [{"name": "f", "prefixes": listed}]
    return documents
