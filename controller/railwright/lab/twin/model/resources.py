"""The CRM table: thresholds at which SONiC warns that an ASIC resource is running out."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, integer, text
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import one_of
from railwright.lab.twin.model.shapes import Shape, Tables

# A DPU has further resources, which are rejected here.
_RESOURCES = """
    acl_counter acl_entry acl_group acl_table dnat_entry fdb_entry ipmc_entry ipv4_neighbor
    ipv4_nexthop ipv4_route ipv6_neighbor ipv6_nexthop ipv6_route mpls_inseg mpls_nexthop
    nexthop_group nexthop_group_member snat_entry srv6_my_sid_entry srv6_nexthop
"""
_SETTINGS = {
    "threshold_type": one_of("percentage used free PERCENTAGE USED FREE"),
    "high_threshold": yang.UINT16,
    "low_threshold": yang.UINT16,
}


def _thresholds_ordered(_: Config, __: str, entry: Entry) -> Iterator[str]:
    for resource in _RESOURCES.split():
        low, high = (integer(entry, f"{resource}_{end}_threshold", -1) for end in ("low", "high"))
        if high >= 0 and not 0 <= low < high:
            yield f"{resource} needs a low threshold under its high one"
        is_percentage = text(entry, f"{resource}_threshold_type").lower() == "percentage"
        if is_percentage and not 0 <= high < 100:
            yield f"{resource} needs thresholds under 100"


_FIELDS = {f"{r}_{name}": leaf for r in _RESOURCES.split() for name, leaf in _SETTINGS.items()}
_FIELDS["polling_interval"] = yang.UINT16
TABLES: Tables = {"CRM": Shape([one_of("Config")], _FIELDS, musts=[_thresholds_ordered])}
